package feed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter"
)

// The least time between two writes of a feed that has caught up. Each write of
// a durable run costs syncs.
const (
	durablePause   = 400 * time.Millisecond
	temporaryPause = 25 * time.Millisecond
)

// A writer is one crawl's hold on a destination. Calls come one at a time.
type writer interface {
	// write delivers items, of which there is at least one.
	write(ctx context.Context, items []Item) error
	// finish is called after the last write, unless one failed.
	finish(ctx context.Context, outcome Outcome) error
	// release is always called, last.
	release() error
}

// A source is a run's items as one feed takes them.
type source struct {
	*plan
	run  Run
	log  Log
	opts Options
	// picked says that the log holds items as the feed takes them.
	picked bool
	unmet  *unmet
}

// A Set is one crawl's feeds. Its methods are safe for concurrent use.
type Set struct {
	pumps   []*pump
	failed  chan error
	closing chan struct{}
	outcome Outcome // set before closing is closed
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	once    sync.Once
	err     error
}

// A pump carries items from the log to a writer.
type pump struct {
	source
	writer    writer
	wake      chan struct{}
	delivered atomic.Int64
	err       error
}

// Open checks every feed and then starts delivering the run's items. If it
// fails it has changed nothing; see ErrRefused. ctx limits only the checks, and
// the caller must call Close.
func Open(ctx context.Context, feeds []skitter.Feed, run Run, log Log, opts Options) (*Set, error) {
	opts = opts.withDefaults()
	plans, err := boundPlans(feeds, run, opts)
	if err != nil {
		return nil, err
	}
	s := &Set{failed: make(chan error, len(plans)), closing: make(chan struct{})}
	for _, plan := range plans {
		p := &pump{source: source{plan: plan, run: run, log: log, opts: opts}, wake: make(chan struct{}, 1)}
		var after int64
		if p.writer, after, err = p.open(ctx); err != nil {
			err = plan.wrap(err)
			for _, opened := range s.pumps {
				err = errors.Join(err, opened.writer.release())
			}
			return nil, err
		}
		// The cursor of a feed that chooses its items may rightly be behind.
		if after < run.Dropped && plan.Filter == nil && len(plan.ItemTypes) == 0 {
			opts.Logger.Warn("a feed is owed items that JOB_KEEP_ITEMS has dropped, and goes on without them", "feed", redact(plan.target))
		}
		if p.delivered.Store(after); after == 0 {
			p.unmet = newUnmet(plan.Feed)
		}
		s.pumps = append(s.pumps, p)
	}
	ctx, s.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	for _, p := range s.pumps {
		s.running.Go(func() {
			if p.err = p.wrap(errors.Join(s.drive(ctx, p), p.writer.release())); p.err != nil {
				s.failed <- p.err
			}
		})
	}
	return s, nil
}

func boundPlans(feeds []skitter.Feed, run Run, opts Options) ([]*plan, error) {
	plans, err := newPlans(feeds, opts.Settings)
	for _, p := range plans {
		err = errors.Join(err, p.wrap(p.bind(run)))
	}
	if err == nil {
		err = checkDistinct(plans)
	}
	return plans, err
}

// open returns the source's writer, and the last item that it already has.
func (src source) open(ctx context.Context) (writer, int64, error) {
	switch {
	case src.place == toSink && src.plugin.sink != nil:
		return openSink(ctx, src)
	case !src.takesFiles():
		return openRelay(ctx, src)
	case src.place == toFile && src.codec != nil:
		return openGrowing(src)
	case src.place != toStore && src.codec != nil && !src.codec.LearnsColumns():
		return openStream(src)
	case src.opts.Shared != nil:
		return openSpool(ctx, src)
	}
	return openSnapshot(ctx, src)
}

func (s *Set) drive(ctx context.Context, p *pump) (err error) {
	defer func() {
		if r := recover(); r != nil { // in a user's filter, encoder or sink
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	pause := temporaryPause
	if p.run.Durable {
		pause = durablePause
	}
	for {
		// Read before the log is, so that no item comes in between.
		last := isClosed(s.closing)
		if err := p.catchUp(ctx); err != nil {
			return err
		}
		if last {
			p.unmet.warn(p.opts.Logger, redact(p.target))
			return p.writer.finish(ctx, s.outcome)
		}
		select {
		case <-time.After(pause):
		case <-s.closing:
		}
		select {
		case <-p.wake:
		case <-s.closing:
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (p *pump) catchUp(ctx context.Context) error {
	for chunk, err := range p.chunks(ctx, p.delivered.Load(), math.MaxInt64) {
		if err == nil && len(chunk.items) > 0 {
			err = p.writer.write(ctx, chunk.items)
		}
		if err != nil {
			return err
		}
		p.delivered.Store(chunk.last)
	}
	return nil
}

// Notify says that more items are synced. It never blocks.
func (s *Set) Notify() {
	for _, p := range s.pumps {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// Delivered returns the ID up to which every feed has dealt with the items:
// 0 or the cursor at first, and math.MaxInt64 if there are no feeds.
func (s *Set) Delivered() int64 {
	lowest := int64(math.MaxInt64)
	for _, p := range s.pumps {
		lowest = min(lowest, p.delivered.Load())
	}
	return lowest
}

// Spent returns the ID up to which the log may forget items. It is below
// Delivered while a feed that is written whole has yet to read them again.
func (s *Set) Spent() int64 {
	lowest := s.Delivered()
	for _, p := range s.pumps {
		if w, ok := p.writer.(interface{ spent() int64 }); ok {
			lowest = min(lowest, w.spent())
		}
	}
	return lowest
}

// Failed receives an error for each feed that has failed for good. The other
// feeds go on, and Close returns the error too.
func (s *Set) Failed() <-chan error { return s.failed }

// Close delivers what is left and finishes every feed. If ctx ends first it
// gives up, and a rerun catches up. Later calls return the same error.
func (s *Set) Close(ctx context.Context, outcome Outcome) error {
	s.once.Do(func() {
		defer s.cancel(nil)
		defer context.AfterFunc(ctx, func() { s.cancel(context.Cause(ctx)) })()
		s.outcome = outcome
		close(s.closing)
		s.running.Wait()
		for _, p := range s.pumps {
			s.err = errors.Join(s.err, p.err)
		}
	})
	return s.err
}
