package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/skitter/skitter"
)

// workers each take a page from lease to commit. The last idle one to find work
// starts another, so there are only as many as the crawl has use for.
type workers struct {
	limit         int32
	started, idle atomic.Int32
	group         sync.WaitGroup
}

func (w *workers) add(ctx context.Context, e *Engine) {
	if w.started.Load() < w.limit && w.started.Add(1) <= w.limit {
		w.idle.Add(1)
		w.group.Go(func() { w.work(ctx, e) })
	}
}

func (w *workers) work(ctx context.Context, e *Engine) {
	for e.limits.takeTurn() {
		lease, ok := e.frontier.Next()
		if !ok {
			return
		}
		if w.idle.Add(-1) == 0 {
			w.add(ctx, e)
		}
		if lease.Last {
			skitter.Send(e.Signals(), skitter.SchedulerEmpty{Crawler: e})
		}
		e.limits.endTurn(e.process(ctx, lease))
		w.idle.Add(1)
		if e.frontier.Finish() {
			e.noteIdle()
		}
	}
}

// noteIdle has the supervisor look whether anything is left.
func (e *Engine) noteIdle() {
	select {
	case e.idle <- struct{}{}:
	default:
	}
}
