package runs

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/ops"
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
	location, err := m.jobAt(r)
	if err != nil {
		return err
	}
	var o *job.Overview
	view, err := job.OpenView(location)
	if err == nil {
		defer view.Close()
		o, err = view.Status(r.JobRun)
	}
	if err == nil && r.Outside && outsideID(o) != r.ID {
		err = job.Refusef("job %s was deleted, and another has its name", r.Job)
	}
	switch {
	case isRefusal(err) && r.Progress == records.Progress{}:
		return ErrNotBegun
	case isRefusal(err):
		return reply.Refuse(http.StatusGone, "the run's job can no longer be read: %v", err)
	case err != nil:
		return err
	case r.Schedule != "" && r.Status.Ended():
		// The next run of a shared job lets go of what a limit held back.
		o.Run.Items = min(o.Run.Items, r.Progress.Items)
	}
	return read(view, o)
}

// ExportFile writes r's items as the feed to says, and calls use with the path of a
// file that lasts as long. So a failure is known before anything is sent.
func (m *Manager) ExportFile(ctx context.Context, r records.Run, to skitter.Feed, use func(path string) error) error {
	dir, err := os.MkdirTemp(filepath.Join(m.Data, "tmp"), "export")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "items."+to.Format)
	to.URI, to.Overwrite = strings.ReplaceAll(path, "%", "%%"), true
	if err := m.export(ctx, r, to); err != nil {
		return err
	}
	return use(path)
}

func (m *Manager) export(ctx context.Context, r records.Run, to skitter.Feed) error {
	return m.Read(r, func(view job.View, o *job.Overview) error {
		_, err := ops.Export(ctx, view, o, []skitter.Feed{to},
			feed.Options{Settings: crawl.DefaultSettings(), Logger: slog.New(slog.DiscardHandler)})
		if errors.Is(err, feed.ErrRefused) {
			return reply.Invalid("%v", err)
		}
		return err
	})
}
