// Package ops holds the operations on jobs that the command line and the server share.
package ops

import (
	"context"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

// Export writes the items that the overview's run had at that moment, and still
// keeps, to feeds, and returns their number. It leaves no trace in the job.
func Export(ctx context.Context, view job.View, o *job.Overview, feeds []skitter.Feed, opts feed.Options) (int64, error) {
	log, err := job.Snapshot(view, o)
	if err != nil {
		return 0, err
	}
	run := feed.Run{Job: o.Job, Number: o.Run.Number, Spider: o.Spider, Args: o.Args, Started: o.Run.Started, Key: o.Key}
	set, err := feed.Open(ctx, feeds, run, log, opts)
	if err != nil {
		return 0, err
	}
	whole := o.Run.Status.Complete() && o.Run.Error == "" && o.Run.TrimmedItems == 0
	return o.Run.Items - o.Run.TrimmedItems, set.Close(ctx, feed.Outcome{Finished: whole, Good: true})
}
