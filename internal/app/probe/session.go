// Package probe tries single pages as a spider would see them: with its settings and
// its login, and away from its job and its feeds.
package probe

import (
	"context"
	"errors"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// NoSpider stands in where a page is wanted with the project's settings alone.
type NoSpider struct{}

// Name is what the log and the HTTP cache call it.
func (NoSpider) Name() string { return "fetch" }

// Start sends nothing.
func (NoSpider) Start(*skitter.Start) error { return nil }

// A Session is a crawl that only fetches what it is asked for, and keeps its cookies.
type Session struct {
	crawler skitter.Crawler
	leave   chan struct{}
	ended   chan error
}

// Open returns once spider has logged in, if it does.
func Open(ctx context.Context, spider skitter.Spider, opts ...crawl.Option) (*Session, error) {
	s := &Session{leave: make(chan struct{}), ended: make(chan error, 1)}
	ready := make(chan skitter.Crawler, 1)
	c, err := crawl.New(spider, append(slices.Clip(opts),
		crawl.SkipPipelines(), crawl.Set("CLOSESPIDER_TIMEOUT", 0), crawl.Set("CLOSESPIDER_TIMEOUT_NO_ITEM", 0),
		crawl.Trial(func(c *skitter.Start) error {
			ready <- c.Crawler()
			select {
			case <-s.leave:
			case <-c.Context().Done():
			}
			return nil
		}))...)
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
