package skitter

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/skitter/skitter/internal/extract/matchlog"
	"github.com/skitter/skitter/internal/extract/outputlimit"
	"github.com/skitter/skitter/internal/web/weburl"
)

// scope is what Start and Page have in common.
type scope struct {
	ctx     context.Context
	crawler Crawler
	binding *Binding

	lock   sync.Mutex
	err    error // the first mistake, such as a bad query; it fails the page even if the spider ignores it
	missed atomic.Bool
	notes  *matchlog.Notes    // nil but for a page
	meter  *outputlimit.Meter // likewise
}

// Context returns a context that is cancelled if the crawl is aborted or its own context
// ends.
func (s *scope) Context() context.Context { return s.ctx }

// Crawler returns the running crawl, for its settings, stats and cookies.
func (s *scope) Crawler() Crawler { return s.crawler }

// Logger returns the crawl's logger.
func (s *scope) Logger() *slog.Logger { return s.crawler.Logger() }

func (s *scope) fetch(r *Request) (*Response, error) {
	resp, err := s.crawler.Fetch(s.ctx, r)
	if resp != nil {
		resp.readBy(s)
	}
	return resp, err
}

func (s *scope) fail(err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.err == nil {
		s.err = err
	}
}

func (s *scope) noted() *matchlog.Notes { return s.notes }

func (s *scope) metered() *outputlimit.Meter { return s.meter }

func (s *scope) miss() { s.missed.Store(true) }

// result prefers a recorded mistake to err, which is most often its consequence.
func (s *scope) result(err error) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.err != nil {
		return s.err
	}
	return err
}

func (s *scope) warnInvalidText(url, charset string) {
	const worthShowing = 10
	if s.crawler.Stats().Inc("response_invalid_text_count", 1) <= worthShowing {
		s.Logger().Warn("page has bytes that are invalid in its charset; set RESPONSE_ENCODING to read it as another",
			"url", weburl.Redacted(url), "charset", charset)
	}
}
