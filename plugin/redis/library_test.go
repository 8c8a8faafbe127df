package redis_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/test/testenv"
)

// A script is a Go spider whose parts a test supplies.
type script struct {
	start func(*skitter.Start) error
	parse func(*skitter.Page) error
}

func (*script) Name() string                   { return "script" }
func (s *script) Start(c *skitter.Start) error { return s.start(c) }
func (s *script) Parse(p *skitter.Page) error  { return s.parse(p) }

// finish crawls in this process, and returns how many pages were done.
func (s *script) finish(t *testing.T, server *testenv.Server, opts ...crawl.Option) int64 {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	result, err := crawl.Run(ctx, s, append(opts, crawl.Set("REDIS_URL", server.URL), crawl.LogTo(io.Discard))...)
	if err != nil || !result.Finished {
		t.Errorf("%v, %+v", err, result)
		return 0
	}
	return result.Fates[skitter.FateDone]
}

func TestAStartWhoseEndTheServerLosesRunsAgain(t *testing.T) {
	t.Parallel()
	server, site := testenv.Redis(t, "--appendonly", "no"), (&site{}).start(t)
	begun, saved, idle, crashed := make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{})
	noteBegun, noteIdle := sync.OnceFunc(func() { close(begun) }), sync.OnceFunc(func() { close(idle) })
	s := &script{parse: func(*skitter.Page) error { return nil }}
	s.start = func(c *skitter.Start) error {
		noteBegun()
		<-saved
		return c.Visit(site.url+"/1", s.Parse)
	}
	done := make(chan int64)
	go func() {
		done <- s.finish(t, server, crawl.On(func(skitter.SpiderIdle) {
			noteIdle()
			<-crashed
		}))
	}()
	<-begun
	crash := setBack(t, server)
	close(saved)
	<-idle
	crash()
	close(crashed)
	equal(t, "pages", <-done, 1)
}

func TestAPostponedPageHoldsNoPlace(t *testing.T) {
	t.Parallel()
	site := (&site{}).start(t)
	var second atomic.Bool
	s := &script{parse: func(p *skitter.Page) error {
		if p.URL != site.url+"/0" {
			second.Store(true)
		} else if !second.Load() {
			return &skitter.Postpone{After: 50 * time.Millisecond}
		}
		return nil
	}}
	s.start = func(c *skitter.Start) (err error) {
		for n, priority := range []int{math.MaxInt, math.MinInt} { // which a script cannot hold
			if err == nil {
				err = c.Visit(fmt.Sprint(site.url, "/", n), s.Parse, skitter.WithPriority(priority))
			}
		}
		return err
	}
	equal(t, "pages", s.finish(t, testenv.Redis(t), crawl.Set("CONCURRENT_REQUESTS", 1), crawl.Set("ROBOTSTXT_OBEY", false)), 2)
}
