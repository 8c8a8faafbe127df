package runs

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/reply"
)

// ErrNotBegun is the error of reading a run whose job has nothing of it yet.
var ErrNotBegun = reply.Conflict("the run has not begun to crawl")

// Read calls read with a view of r's job, and how r stands in it.
func (m *Manager) Read(r records.Run, read func(job.View, *job.Overview) error) error {
	if r.JobRun == 0 {
		return ErrNotBegun
	}
	var o *job.Overview
	view, err := job.OpenView(m.jobAt(r.Job))
	if err == nil {
		defer view.Close()
		o, err = view.Status(r.JobRun)
	}
	if _, absent := errors.AsType[*job.RefusedError](err); absent {
		return ErrNotBegun
	} else if err != nil {
		return err
	}
	return read(view, o)
}

// Export writes the items that r has so far to a feed, whose standard output is stdout.
func (m *Manager) Export(ctx context.Context, r records.Run, to skitter.Feed, stdout io.Writer) error {
	return m.Read(r, func(view job.View, o *job.Overview) error {
		_, err := job.Export(ctx, view, o, []skitter.Feed{to},
			feed.Options{Stdout: stdout, Settings: crawl.DefaultSettings(), Logger: slog.New(slog.DiscardHandler)})
		if errors.Is(err, feed.ErrRefused) {
			return reply.Invalid("%v", err)
		}
		return err
	})
}
