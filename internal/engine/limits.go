package engine

import (
	"fmt"
	"time"

	"github.com/skitter/skitter/internal/engine/problems"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/settings"
)

// limits are the CLOSESPIDER_ settings; 0 is none. They are the engine's and not an
// extension's, so that none is overshot.
type limits struct {
	items, pages, errors, pagesWithoutItem int64
	timeout, timeWithoutItem               time.Duration
}

func limitsOf(s *settings.Settings) limits {
	return limits{
		items: int64(s.Int("CLOSESPIDER_ITEMCOUNT")), pages: int64(s.Int("CLOSESPIDER_PAGECOUNT")),
		errors: int64(s.Int("CLOSESPIDER_ERRORCOUNT")), pagesWithoutItem: int64(s.Int("CLOSESPIDER_PAGECOUNT_NO_ITEM")),
		timeout: s.Duration("CLOSESPIDER_TIMEOUT"), timeWithoutItem: s.Duration("CLOSESPIDER_TIMEOUT_NO_ITEM"),
	}
}

func reached[T int64 | time.Duration](figure, limit T) bool { return limit > 0 && figure >= limit }

// checkLimits closes the crawl if it has reached a limit.
func (e *Engine) checkLimits(u job.Usage) {
	switch l := e.limits; {
	case reached(u.Failures, l.errors):
		cause := e.problems.Commonest(problems.OfFailure | problems.OfItem)
		e.state.Close("closespider_errorcount", fmt.Errorf("stopped at CLOSESPIDER_ERRORCOUNT (%d)%s", l.errors, cause))
	case l.items > 0 && e.store.Progress().AtLimit:
		e.Close("closespider_itemcount")
	case reached(u.PagesSinceItem, l.pagesWithoutItem):
		e.Close("closespider_pagecount_no_item")
	case reached(u.Pages, l.pages):
		e.Close("closespider_pagecount")
	case reached(u.Elapsed, l.timeout):
		e.Close("closespider_timeout")
	case reached(u.SinceItem, l.timeWithoutItem):
		e.Close("closespider_timeout_no_item")
	}
}
