package engine

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter/internal/job"
)

// limits are the CLOSESPIDER_ settings, all counted from this process's start.
// They are the engine's, not an extension's, so that none is overshot.
type limits struct {
	engine                     *Engine
	items, errors, barrenPages int64
	pageCount                  int64
	timeout, barrenTimeout     time.Duration
	// A worker takes a turn before it leases, and gives it back unless the lease
	// ends in a page.
	turns chan struct{}

	began                      time.Time
	lastItem                   atomic.Int64 // as time since began
	pages, failures, sinceItem atomic.Int64
}

func newLimits(e *Engine) *limits {
	s := e.Settings()
	l := &limits{
		engine: e, items: int64(s.Int("CLOSESPIDER_ITEMCOUNT")), errors: int64(s.Int("CLOSESPIDER_ERRORCOUNT")),
		barrenPages: int64(s.Int("CLOSESPIDER_PAGECOUNT_NO_ITEM")),
		timeout:     s.Duration("CLOSESPIDER_TIMEOUT"), barrenTimeout: s.Duration("CLOSESPIDER_TIMEOUT_NO_ITEM"),
	}
	if l.pageCount = int64(s.Int("CLOSESPIDER_PAGECOUNT")); l.pageCount > 0 && !e.plan.Fleet {
		l.turns = make(chan struct{}, l.pageCount)
	}
	return l
}

func (l *limits) begin() {
	l.began = time.Now()
	l.checkItems() // an earlier process may have left enough
}

// takeTurn reports false if the crawl closes first.
func (l *limits) takeTurn() bool {
	if l.turns == nil {
		return true
	}
	select {
	case l.turns <- struct{}{}:
		return true
	case <-l.engine.closing.Done():
		return false
	}
}

// A tally is what one lease came to.
type tally struct {
	page            bool // a response got a fate
	items, failures int
}

func (l *limits) endTurn(t tally) {
	if l.engine.plan.Fleet {
		l.checkItems() // the job counts the rest, for checkFleet
		return
	}
	if t.items > 0 {
		l.lastItem.Store(int64(time.Since(l.began)))
		l.sinceItem.Store(0)
		l.checkItems()
	} else if t.page && l.barrenPages > 0 {
		l.checkBarren(l.sinceItem.Add(1))
	}
	if l.errors > 0 {
		l.checkFailures(l.failures.Add(int64(t.failures)))
	}
	switch {
	case l.turns == nil:
	case !t.page:
		<-l.turns
	default:
		l.checkPages(l.pages.Add(1))
	}
}

// checkFleet holds the figures of all workers together against the limits.
func (l *limits) checkFleet(s job.Standing) {
	l.checkItems()
	l.checkBarren(s.PagesSinceItem)
	l.checkFailures(s.Failures)
	l.checkPages(s.Pages)
	l.checkElapsed(s.Elapsed, s.SinceItem)
}

func (l *limits) checkItems() {
	if l.items > 0 && l.engine.store.Progress().AtLimit {
		l.engine.Close("closespider_itemcount")
	}
}

func (l *limits) checkPages(pages int64) {
	if l.pageCount > 0 && pages >= l.pageCount {
		l.engine.Close("closespider_pagecount")
	}
}

func (l *limits) checkBarren(pages int64) {
	if l.barrenPages > 0 && pages >= l.barrenPages {
		l.engine.Close("closespider_pagecount_no_item")
	}
}

func (l *limits) checkFailures(failures int64) {
	if l.errors > 0 && failures >= l.errors {
		cause := l.engine.problems.commonest(ofFailure | ofItem)
		l.engine.close("closespider_errorcount", fmt.Errorf("stopped at CLOSESPIDER_ERRORCOUNT (%d)%s", l.errors, cause))
	}
}

func (l *limits) checkTime(now time.Time) {
	elapsed := now.Sub(l.began)
	l.checkElapsed(elapsed, elapsed-time.Duration(l.lastItem.Load()))
}

func (l *limits) checkElapsed(elapsed, sinceItem time.Duration) {
	if l.timeout > 0 && elapsed >= l.timeout {
		l.engine.Close("closespider_timeout")
	}
	if l.barrenTimeout > 0 && sinceItem >= l.barrenTimeout {
		l.engine.Close("closespider_timeout_no_item")
	}
}
