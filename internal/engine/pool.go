package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/skitter/skitter"
)

// A pool is the goroutines that each take a page from its lease to its commit. The last idle
// one to find work starts another, so there are only as many as the crawl has use for.
type pool struct {
	engine        *Engine
	limit         int32
	started, idle atomic.Int32
	group         sync.WaitGroup
}

func (p *pool) grow(ctx context.Context) {
	if p.started.Load() < p.limit && p.started.Add(1) <= p.limit {
		p.idle.Add(1)
		p.group.Go(func() { p.work(ctx) })
	}
}

func (p *pool) work(ctx context.Context) {
	e := p.engine
	for e.coordinator.BeginPage() {
		lease, ok := e.frontier.Next()
		if !ok {
			return
		}
		if p.idle.Add(-1) == 0 {
			p.grow(ctx)
		}
		if lease.Last {
			skitter.Send(e.Signals(), skitter.SchedulerEmpty{Crawler: e})
		}
		e.coordinator.EndPage(e.process(ctx, lease))
		p.idle.Add(1)
		if e.frontier.Finish() {
			e.lookForIdle()
		}
	}
}
