package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/history/checks"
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

const overFailedShare = ", over MAX_FAILED_SHARE"

// isOverFailedShare reports whether a run's stored error says only that some of its
// pages went wrong, each of which has a fate to show it.
func isOverFailedShare(verdict string) bool {
	_, alarmed := checks.CutVerdict(verdict)
	return !alarmed && strings.Contains(verdict, overFailedShare)
}

// verdict returns why the run's figures make it a spider error, or nil.
func (e *Engine) verdict(drained bool) error {
	if judge, ok := e.plan.Spider.(skitter.Judge); ok {
		if err := skitter.Protect(func() error { return judge.Verdict(e, drained) }); err != nil {
			return err
		}
	}
	count := e.store.Counts()
	if drained && count[job.CountStartDone] == 0 {
		if count[job.CountStartEnded] > 0 {
			return errors.New("no start request succeeded" + e.problems.commonest(ofStart))
		}
		if !e.network.answered.Load() {
			return errors.New("the spider sent no start request; if a queue feeds it, give --keep-alive")
		}
	}
	most := e.Settings().Float("MAX_FAILED_SHARE")
	if failed, tried := count[job.CountFailed], count[job.CountTried]; float64(failed) > most*float64(tried) {
		return fmt.Errorf("%d of %d requests failed%s (%g)%s", failed, tried, overFailedShare, most, e.problems.commonest(ofFailure))
	}
	invalid := count[job.CountInvalid]
	if items := invalid + count[job.CountItems] + count[job.CountDropped]; float64(invalid) > most*float64(items) {
		return fmt.Errorf("%d of %d items were invalid%s (%g)%s", invalid, items, overFailedShare, most, e.problems.commonest(ofItem))
	}
	return nil
}
