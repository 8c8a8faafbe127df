package feed

import (
	"context"
	"errors"

	"github.com/skitter/skitter"
)

// What a relay sends at once, unless the feed gives a count.
const (
	relayItems = 500
	relayBytes = 1 << 20
)

// A relay drives a webhook, a [Relay] or a user's sink, whose cursor is in the job.
// It is saved after delivery, so a crash in between repeats items.
type relay struct {
	source
	sink        skitter.FeedSink
	cursorStore cursorStore
}

func openRelay(ctx context.Context, src source) (writer, int64, error) {
	r := &relay{src, src.Sink, src.cursorStore()}
	var done progress
	if _, _, err := r.cursorStore.load(&done); err != nil {
		return nil, 0, err
	}
	switch src.kind {
	case toSink:
		target, err := src.forPlugin(src.run, src.opts)
		if err != nil {
			return nil, 0, err
		}
		if r.sink, err = src.plugin.relay(ctx, target); err != nil {
			return nil, 0, err
		}
	case toWebhook:
		r.sink = newWebhook(src)
		// Only a POST shows that a POST will be accepted.
		if err := r.send(ctx, nil); err != nil {
			return nil, 0, errors.Join(err, r.release())
		}
	}
	return r, done.Last, nil
}

func (r *relay) send(ctx context.Context, items []Item) error {
	return r.sink.Write(ctx, skitter.FeedBatch{Job: r.run.Job, Run: r.run.Number, Spider: r.run.Spider, Items: items})
}

func (r *relay) write(ctx context.Context, items []Item) (err error) {
	var done progress
	for len(items) > 0 && err == nil {
		batch := items[:r.batchLength(items)]
		if err = r.retry(ctx, func() error { return r.send(ctx, batch) }); err == nil {
			done.Last, items = batch[len(batch)-1].ID, items[len(batch):]
		}
	}
	if done.Last > 0 {
		err = errors.Join(err, r.cursorStore.save(done, nil))
	}
	return err
}

func (r *relay) batchLength(items []Item) int {
	if r.BatchItemCount > 0 {
		return min(len(items), r.BatchItemCount)
	}
	size := r.wrapping(r.run.Spider)
	for n, item := range items {
		size += r.wrapping(item.Type) + len(item.JSON)
		if n == relayItems || n > 0 && size > relayBytes {
			return n
		}
	}
	return len(items)
}

// wrapping returns the most bytes of JSON that a webhook adds around a batch or an item,
// given the spider's or the type's name. They count because servers, nginx among them,
// refuse a body of over 1 MiB.
func (r *relay) wrapping(name string) int {
	const keysAndNumbers = 64
	return keysAndNumbers + len(r.run.Job) + len(quote(name))
}

func (*relay) hold() hold { return noHold }

func (*relay) finish(context.Context, Outcome) error { return nil }

func (r *relay) release() error {
	if opened, ok := r.sink.(Relay); ok && r.kind != toUserSink {
		opened.Close()
	}
	return nil
}
