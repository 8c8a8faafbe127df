package trial

import (
	"context"
	"errors"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// A Session is a crawl that only fetches what it is asked for, and keeps its cookies.
type Session struct {
	crawler skitter.Crawler
	leave   chan struct{}
	ended   chan error
}

// Open starts a session. It returns once the spider has logged in, if it does.
func (t Trial) Open(ctx context.Context) (*Session, error) {
	s := &Session{leave: make(chan struct{}), ended: make(chan error, 1)}
	ready := make(chan skitter.Crawler, 1)
	t.NoCountLimits = true
	c, err := t.New(func(c *skitter.Start) error {
		ready <- c.Crawler()
		select {
		case <-s.leave:
		case <-c.Context().Done():
		}
		return nil
	}, crawl.Set("CLOSESPIDER_TIMEOUT", 0))
	if err != nil {
		return nil, err
	}
	go func() {
		_, err := c.Run(context.WithoutCancel(ctx))
		s.ended <- err
	}()
	defer context.AfterFunc(ctx, func() { c.Close("shutdown") })()
	select {
	case s.crawler = <-ready:
		return s, nil
	case err := <-s.ended:
		if err == nil {
			err = errors.New("the crawl was closed before it could fetch")
		}
		return nil, err
	}
}

// Fetch returns the answer to r, on any host and whatever its status.
func (s *Session) Fetch(ctx context.Context, r *skitter.Request) (*skitter.Response, error) {
	r = r.Clone()
	r.AllowOffsite, r.AllowAnyStatus = true, true
	return s.crawler.Fetch(ctx, r)
}

// Close ends the crawl.
func (s *Session) Close() error {
	s.crawler.Close("shutdown")
	close(s.leave)
	return <-s.ended
}
