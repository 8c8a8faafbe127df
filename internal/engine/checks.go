package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/clue"
	"github.com/skitter/skitter/internal/history/checks"
	"github.com/skitter/skitter/internal/history/report"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/item"
)

func (e *Engine) openChecks(run job.Run) (err error) {
	p := e.plan
	e.checks, err = checks.Open(checks.Run{
		Spider: p.Spider.Name(), Args: p.Args, Input: p.Config.Input, Number: run.Number, Settings: p.Settings,
		Store: e.store, Stored: p.Stored, Accept: p.Accept, Problems: e.problems.after,
	})
	return err
}

// noteEmptyKey tells the checks which fields made an item invalid, if it was its key.
func noteEmptyKey(page *skitter.Page, err error) {
	if empty, ok := errors.AsType[*item.EmptyKeyError](err); ok {
		for _, field := range empty.Fields {
			clue.From(page.Context()).Refused(empty.Type, field)
		}
	}
}

// conclude lets the checks have the last word on whether the run is a good one.
func (e *Engine) conclude(ending job.Ending) job.Ending {
	if e.failure() != nil {
		return ending
	}
	runError, err := e.checks.Conclude(ending)
	if err != nil {
		e.abort(err)
		if !e.store.Run().Status.Complete() {
			ending.Status = job.Stopped // so that the next process concludes it
		}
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
