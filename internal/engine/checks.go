package engine

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/history/checks"
	"github.com/skitter/skitter/internal/history/report"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/item"
	"github.com/skitter/skitter/settings"
)

func (e *Engine) openChecks(run job.Run) (err error) {
	p := e.plan
	e.checks, err = checks.Open(checks.Run{
		Spider: p.Spider.Name(), Args: p.Args, Config: p.Config, Number: run.Number, Settings: p.Settings, Stats: p.Stats,
		Store: e.store, Stored: p.Stored, Dir: checkDir(p), Accept: p.Accept, Problems: e.problems.after,
		Cause: func(kind skitter.AlarmKind) string {
			if kind == skitter.AlarmInvalidItems {
				return e.problems.commonest(ofItem)
			}
			return e.problems.commonest(ofFailure)
		},
	})
	return err
}

// checkDir returns where baselines are kept outside the job. By default that is beside
// the feeds, so that a run which could replace earlier output has something to compare with.
func checkDir(p Plan) string {
	if dir := p.Settings.String("CHECK_DIR"); dir != "" || p.Fleet || p.Settings.Source("CHECK_DIR") != settings.Default {
		return dir
	}
	beside := feed.Folder(p.Feeds, p.Settings)
	dir := filepath.Join(beside, ".skitter", "checks")
	if beside == "" || !p.Settings.Bool("CHECK_ENABLED") || disk.CheckCreatable(filepath.Join(dir, "baseline")) != nil {
		return ""
	}
	return dir
}

// rejectHollow retries or fails a page that the checks find not to be of its kind, and
// reports whether it did.
func (v *visit) rejectHollow(page *skitter.Page, c *job.Commit) bool {
	hollow := v.checks.Inspect(page, c)
	if hollow == nil {
		return false
	}
	if sent := v.entry.Request; sent.Method == http.MethodGet { // any other may change something at the site
		if retry := v.retries.Next(sent, "callback", hollow.Reason, 0); retry != nil {
			v.retry(retry, nil, sent.SlotName())
			return true
		}
	}
	v.counts = v.checks.GiveUp(hollow)
	v.fail(page.Response, &skitter.Refusal{Fate: skitter.FateFailed, Reason: hollow.Reason})
	return true
}

// accept makes a finished run a good one, as --accept asks.
func (e *Engine) accept(ending job.Ending) job.Ending {
	if err := e.checks.Accept(ending); err != nil {
		e.abort(err)
		return ending
	}
	ending.Error = ""
	return ending
}

// noteEmptyKey tells the checks which fields made an item invalid, if it was its key.
func noteEmptyKey(page *skitter.Page, err error) {
	if empty, ok := errors.AsType[*item.EmptyKeyError](err); ok {
		for _, field := range empty.Fields {
			page.MatchNotes().Refused(empty.Type, field)
		}
	}
}

// conclude lets the checks have the last word on whether the run is a good one.
func (e *Engine) conclude(ending job.Ending) job.Ending {
	if e.failure() != nil {
		return ending
	}
	runError, err := e.checks.Conclude(ending, isInterruption(ending.Reason) && !ending.Status.Complete())
	if err != nil {
		e.abort(err)
		ending.Status, ending.Reason = job.Stopped, ReasonSystemError // so that the next process concludes it
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if added, ok := strings.CutPrefix(runError, ending.Error); ok && added != "" && e.spiderError != nil {
		e.spiderError = fmt.Errorf("%w%s", e.spiderError, added)
	}
	ending.Error = runError
	return ending
}

// writeReport tells of the run as the job would, and so needs no stored one.
func (e *Engine) writeReport(o *Outcome) error {
	path := e.spiderFile("REPORT_FILE")
	if path == "" {
		return nil
	}
	run := job.NewRunRecord(o.Run.Number, o.Ending, o.Counts, o.Progress.Withheld)
	run.Started, run.Pending, run.Stats = o.Run.Started.UTC(), o.Progress.Pending, e.Stats().Snapshot()
	if err := errors.Join(o.SpiderError, o.SystemError); err != nil {
		run.Error = err.Error()
	}
	return report.New(e.plan.Spider.Name(), e.plan.Args, run, o.Counts, e.checks.Record()).Save(path, e.plan.FeedOptions.Stdout)
}
