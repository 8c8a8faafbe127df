package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/problems"
	"github.com/skitter/skitter/internal/history/report"
	"github.com/skitter/skitter/internal/job"
)

// An Outcome is how one process left a crawl.
type Outcome struct {
	Run      job.Run // as it was found
	Ending   job.Ending
	Progress job.Progress
	Counts   map[string]int64
	Elapsed  time.Duration
	Problems []problems.Problem
	Checks   skitter.Checks

	SpiderError, SystemError error
}

func (e *Engine) outcome(run job.Run, ending job.Ending, elapsed time.Duration) *Outcome {
	status := e.state.Status()
	o := &Outcome{
		Run: run, Ending: ending, Progress: e.store.Progress(), Counts: e.store.Counts(), Elapsed: elapsed, Problems: e.problems.All(),
		SpiderError: status.SpiderError, SystemError: status.SystemError,
	}
	o.Checks = e.checks.Record().Result(o.Counts)
	// The stored error is text. It also has the checks' alarms, or is an earlier process's.
	if added := strings.TrimPrefix(ending.Error, status.Ending().Error); added != "" && o.SpiderError != nil {
		o.SpiderError = fmt.Errorf("%w%s", o.SpiderError, added)
	} else if added != "" {
		o.SpiderError = errors.New(added)
	}
	return o
}

// writeReport builds the report from the outcome, so it works for a temporary job too.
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
