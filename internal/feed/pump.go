package feed

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

// The least time between two writes of a feed that has caught up. Each write of
// a durable run costs syncs.
const (
	durablePause   = 400 * time.Millisecond
	temporaryPause = 25 * time.Millisecond
)

// A writer writes one crawl's items to one destination. Calls come one at a time.
type writer interface {
	// hold says what the feed must wait for. A held feed gets no write or finish
	// unless it is to be published.
	hold() hold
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
	// picked says that the log's items are already filtered, and their fields chosen.
	picked    bool
	unmatched *unmatched
}

// open returns the source's writer, and the last item that it already has.
func (src source) open(ctx context.Context) (writer, int64, error) {
	switch {
	case src.kind == toSink && src.plugin.sink != nil:
		return openSink(ctx, src)
	case !src.takesFiles():
		return openRelay(ctx, src)
	case src.isDocuments():
		return openDocuments(src)
	case src.kind == toFile && src.codec != nil:
		return openGrowing(src)
	case src.kind != toStore && src.codec != nil && !src.codec.LearnsColumns():
		return openStream(src)
	case src.opts.Shared != nil:
		return openSpool(ctx, src)
	}
	return openSnapshot(ctx, src)
}

// A pump carries items from the log to a writer.
type pump struct {
	source
	writer    writer
	hold      hold
	backup    *backup // or nil
	wake      chan struct{}
	delivered atomic.Int64
	stopped   atomic.Bool // it failed or has ended
	err       error
}

func newPump(src source) *pump { return &pump{source: src, wake: make(chan struct{}, 1)} }

// follow delivers items as they come, until closing is closed and it has caught up.
func (p *pump) follow(ctx context.Context, closing <-chan struct{}) error {
	pause := temporaryPause
	if p.run.Durable {
		pause = durablePause
	}
	for {
		// Read before the log is, so that no item comes in between.
		last := isClosed(closing)
		if err := p.catchUp(ctx); err != nil || last {
			return err
		}
		select {
		case <-time.After(pause):
		case <-closing:
		}
		select {
		case <-p.wake:
		case <-closing:
		}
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

func (p *pump) notify() {
	select {
	case p.wake <- struct{}{}:
	default:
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

// protect turns a panic in a user's filter, encoder or sink into an error.
func protect(do func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	return do()
}
