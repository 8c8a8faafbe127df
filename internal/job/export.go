package job

import (
	"context"
	"errors"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
)

// Export writes the items that the overview's run had at that moment, and still
// keeps, to feeds, and returns their number. It leaves no trace in the job.
func Export(ctx context.Context, view View, o *Overview, feeds []skitter.Feed, opts feed.Options) (int64, error) {
	count := o.Run.Items - o.Run.TrimmedItems
	log := &exportLog{view: view, run: o.Run.Number}
	first, err := view.Items(log.run, 0, 1)
	if err != nil {
		return 0, err
	}
	if len(first) > 0 {
		log.first, log.last = first[0].ID, first[0].ID+count-1
	}
	if now, err := view.Status(log.run); err != nil {
		return 0, err
	} else if now.Run.TrimmedItems != o.Run.TrimmedItems {
		return 0, errTrimmed
	}
	run := feed.Run{Job: o.Job, Number: o.Run.Number, Spider: o.Spider, Args: o.Args, Started: o.Run.Started, Key: o.Key}
	set, err := feed.Open(ctx, feeds, run, log, opts)
	if err != nil {
		return 0, err
	}
	whole := o.Run.Status.Complete() && o.Run.Error == "" && o.Run.TrimmedItems == 0
	return count, set.Close(ctx, feed.Outcome{Finished: whole, Good: true})
}

var errTrimmed = errors.New("the running crawl dropped items before they could be exported; stop it, or raise JOB_KEEP_ITEMS or JOB_KEEP_RUNS")

// An exportLog is a fixed stretch of a run's items, whose ids have no gaps.
type exportLog struct {
	view        View
	run         int
	first, last int64
}

func (l *exportLog) Items(after int64, limit int) ([]feed.Item, error) {
	if after = max(after, l.first-1); after >= l.last {
		return nil, nil
	}
	items, err := l.view.Items(l.run, after, int(min(int64(limit), l.last-after)))
	if err == nil && (len(items) == 0 || items[0].ID != after+1) {
		return nil, errTrimmed
	}
	return items, err
}

func (*exportLog) Cursor(string) ([]byte, error)  { return nil, nil }
func (*exportLog) SetCursor(string, []byte) error { return nil }
