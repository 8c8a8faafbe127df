package crawl

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/extract/matchlog"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

// Items runs a crawl and yields its items, decoded from their stored JSON into T. If T is
// a struct, items of other named types are skipped. A number that is decoded into an any
// is a [json.Number], so it keeps its digits.
//
// The crawl waits for a slow loop, and stops when the loop ends. An error is yielded last,
// and is one that [Crawler.Run] could return.
//
// The loop is a feed like any other. With JOBDIR it continues where it stopped, and up to
// 100 items from before the stop may be yielded again.
func Items[T any](ctx context.Context, spider skitter.Spider, opts ...Option) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		loop := &loopSink{batches: make(chan []skitter.FeedItem), taken: make(chan bool), left: make(chan struct{})}
		c, err := New(spider, append(slices.Clip(opts), Feed(skitter.Feed{URI: "crawl.Items", Sink: loop, BatchItemCount: 100}))...)
		if err != nil {
			yield(none, err)
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_, err = c.Run(ctx)
		}()
		defer func() {
			c.Close(job.ReasonCancelled)
			cancel()
			close(loop.left)
			<-ended
		}()
		d := decoder[T]{yield: yield, want: structName(reflect.TypeFor[T]())}
		for {
			select {
			case batch := <-loop.batches:
				n, more := d.deliver(batch)
				loop.taken <- n == len(batch)
				if !more {
					return
				}
			case <-ended:
				if err = errors.Join(err, d.mismatch()); err != nil {
					yield(none, err)
				}
				return
			}
		}
	}
}

// A loopSink hands batches to the goroutine of a range loop.
type loopSink struct {
	batches chan []skitter.FeedItem
	taken   chan bool // whether the loop had the whole batch
	left    chan struct{}
}

func (s *loopSink) Write(_ context.Context, batch skitter.FeedBatch) error {
	select {
	case s.batches <- batch.Items:
		select {
		case whole := <-s.taken:
			if whole {
				return nil
			}
		case <-s.left: // the loop panicked
		}
	case <-s.left:
	}
	return feed.Refusef("the loop has ended")
}

type decoder[T any] struct {
	yield   func(T, error) bool
	want    string // the type of item; "" for any
	matched bool
	other   string // a type that was passed over
}

func structName(t reflect.Type) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[skitter.Record]() {
		return ""
	}
	return t.Name()
}

// deliver returns how many of the items are dealt with, and whether to go on.
func (d *decoder[T]) deliver(items []skitter.FeedItem) (n int, more bool) {
	for i, stored := range items {
		if d.want != "" && stored.Type != d.want && stored.Type != matchlog.Untyped {
			d.other = stored.Type
			continue
		}
		d.matched = true
		var value T
		if err := plainjson.Decode(stored.JSON, &value); err != nil {
			d.yield(value, classify(ErrSpider, fmt.Errorf("item %d does not fit %T: %w", stored.ID, value, err)))
			return i, false
		}
		if !d.yield(value, nil) {
			return i + 1, false
		}
	}
	return len(items), true
}

func (d *decoder[T]) mismatch() error {
	if d.matched || d.other == "" {
		return nil
	}
	return classify(ErrSpider, fmt.Errorf("the spider gave items of type %s and none of type %s; ask for that type, or for a map", d.other, d.want))
}
