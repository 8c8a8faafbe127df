package engine

import (
	"errors"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
)

// An Outcome is how one process left a crawl.
type Outcome struct {
	Run      job.Run // as it was found
	Ending   job.Ending
	Progress job.Progress
	Counts   map[string]int64
	Elapsed  time.Duration
	Problems []Problem
	Checks   skitter.Checks

	SpiderError, SystemError error
}

func (e *Engine) outcome(run job.Run, ending job.Ending, elapsed time.Duration) *Outcome {
	e.mu.Lock()
	defer e.mu.Unlock()
	o := &Outcome{
		Run: run, Ending: ending, Progress: e.store.Progress(), Counts: e.store.Counts(), Elapsed: elapsed, Problems: e.problems.list(),
		SpiderError: e.spiderError, SystemError: e.systemError,
	}
	o.Checks = e.checks.Record().Result(o.Counts)
	if o.SpiderError == nil && ending.Error != "" {
		o.SpiderError = errors.New(ending.Error) // the checks' verdict, or an earlier process's
	}
	return o
}

// judge says how the run stands now that no page is in hand.
func (e *Engine) judge(drained bool) job.Ending {
	e.mu.Lock()
	defer e.mu.Unlock()
	ending := job.Ending{Status: job.Stopped, Reason: e.reason}
	if drained && e.systemError == nil {
		ending.Status = job.Crawled
	}
	if e.spiderError == nil && e.systemError == nil && !isInterruption(e.reason) {
		e.spiderError = e.verdict(drained)
	}
	if e.spiderError != nil {
		ending.Error = e.spiderError.Error()
	}
	e.Stats().Set("finish_reason", e.reason)
	return ending
}

// verdict returns what makes the run a spider error apart from the checks' alarms, or nil.
func (e *Engine) verdict(drained bool) error {
	if judge, ok := e.plan.Spider.(skitter.Judge); ok {
		if err := skitter.Protect(func() error { return judge.Verdict(e, drained) }); err != nil {
			return err
		}
	}
	count := e.store.Counts()
	switch {
	case !drained || count[job.CountStartDone] > 0:
	case count[job.CountStartEnded] > 0:
		return errors.New("no start request succeeded" + e.problems.commonest(ofStart))
	case !e.network.answered.Load():
		return errors.New("the spider sent no start request; if a queue feeds it, give --keep-alive")
	}
	return nil
}
