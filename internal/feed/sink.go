package feed

import (
	"context"
	"errors"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter/internal/web/remote"
)

// A sinkWriter drives a plug-in's sink.
//
// For a held feed, write only notes how far the log goes, and finish hands the sink
// all of that as one transaction.
type sinkWriter struct {
	source
	sink    Sink
	held    hold
	written atomic.Int64 // the last item that the sink has
	last    int64        // the last item that it is owed
}

func openSink(ctx context.Context, src source) (writer, int64, error) {
	target, err := src.forPlugin(src.run, src.opts)
	if err != nil {
		return nil, 0, err
	}
	w := &sinkWriter{source: src}
	if query := target.URL.Query(); query.Has("atomic") {
		isAtomic, err := strconv.ParseBool(query.Get("atomic"))
		if err != nil {
			return nil, 0, Refusef("atomic is true or false, not %q", query.Get("atomic"))
		}
		if isAtomic {
			w.held = untilGoodEnd
		}
		query.Del("atomic")
		target.URL.RawQuery = query.Encode()
	}
	if w.sink, err = src.plugin.sink(ctx, target); err != nil {
		return nil, 0, err
	}
	w.last, err = w.sink.Cursor(ctx)
	if table, ok := w.sink.(Table); ok && err == nil && w.held == noHold && !src.opts.Live {
		var earlier bool
		earlier, err = table.HasOtherRows(ctx)
		w.held = src.opts.holdIf(earlier)
	}
	if err != nil {
		return nil, 0, errors.Join(err, w.sink.Close())
	}
	w.written.Store(w.last)
	return w, w.last, nil
}

func (w *sinkWriter) hold() hold { return w.held }

func (w *sinkWriter) write(ctx context.Context, items []Item) error {
	w.last = items[len(items)-1].ID
	if w.held != noHold {
		return nil
	}
	return w.send(ctx, func(yield func(Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	})
}

func (w *sinkWriter) send(ctx context.Context, items Items) error {
	err := w.retry(ctx, func() error { return w.sink.Write(ctx, items) })
	if err == nil {
		w.written.Store(w.last)
	}
	return err
}

func (w *sinkWriter) finish(ctx context.Context, outcome Outcome) error {
	if w.last > w.written.Load() || w.last == 0 && outcome.Good && *w.StoreEmpty {
		return w.send(ctx, w.items(ctx, w.written.Load(), w.last))
	}
	return nil
}

func (w *sinkWriter) spent() int64 {
	if w.held != noHold {
		return w.written.Load()
	}
	return math.MaxInt64
}

func (w *sinkWriter) release() error { return w.sink.Close() }

func (src source) retry(ctx context.Context, attempt func() error) error {
	return remote.Retry(ctx, src.opts.Settings, attempt, func(err error, wait time.Duration) {
		src.opts.Logger.Warn("a feed failed; trying again", "feed", redact(src.target), "error", err, "wait", wait)
	})
}
