package feed

import (
	"context"
	"errors"
	"math"
	"strconv"
	"sync/atomic"
)

// A sinkWriter drives a plug-in's sink.
//
// An atomic feed stages nothing: it only notes how far the log goes, and when
// the run has succeeded hands the sink all of that as one write.
type sinkWriter struct {
	source
	sink    Sink
	atomic  bool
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
		if w.atomic, err = strconv.ParseBool(query.Get("atomic")); err != nil {
			return nil, 0, Refusef("atomic is true or false, not %q", query.Get("atomic"))
		}
		query.Del("atomic")
		target.URL.RawQuery = query.Encode()
	}
	if w.sink, err = src.plugin.sink(ctx, target); err != nil {
		return nil, 0, err
	}
	if w.last, err = w.sink.Cursor(ctx); err != nil {
		return nil, 0, errors.Join(err, w.sink.Close())
	}
	w.written.Store(w.last)
	return w, w.last, nil
}

func (w *sinkWriter) write(ctx context.Context, items []Item) error {
	if w.last = items[len(items)-1].ID; w.atomic {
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
	// A run that stopped at a limit will go on, unless its job is temporary.
	succeeded := outcome.Good && (outcome.Finished || !w.run.Durable)
	owed := w.last > w.written.Load()
	switch {
	case succeeded && (owed || w.last == 0 && *w.StoreEmpty):
		return w.send(ctx, w.items(ctx, w.written.Load(), w.last))
	case owed:
		w.opts.Logger.Warn("the run has not succeeded, so an atomic feed got none of its items", "feed", redact(w.target))
	}
	return nil
}

func (w *sinkWriter) spent() int64 {
	if w.atomic {
		return w.written.Load()
	}
	return math.MaxInt64
}

func (w *sinkWriter) release() error { return w.sink.Close() }
