package redis

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/builtin/message"
)

const (
	batchSize = 1000
	pollEvery = 200 * time.Millisecond
)

// An inbox takes start requests from scrapy-redis's key. A batch of messages leaves the
// server only once its requests are durable in the job. Any worker may finish a batch that
// another began. Each message gets an id, so that none is sent twice. The ids are made
// durable before they are used, or a failover could assign them again.
type inbox struct {
	*conn
	crawler skitter.Crawler
	keys    []string // the queue, the batch in progress, and the rejected messages

	stop    context.CancelFunc
	running sync.WaitGroup
}

func newInbox(c skitter.Crawler) (*inbox, error) {
	s := c.Settings()
	key := named(s.String("REDIS_START_URLS_KEY"), c.Spider().Name())
	if key == "" || s.String("REDIS_URL") == "" || !s.Bool("KEEP_ALIVE") {
		return nil, skitter.ErrNotConfigured
	}
	a, err := parseAddress(s.String("REDIS_URL"))
	return &inbox{conn: &conn{address: a, logger: c.Logger()}, crawler: c, keys: []string{key, beside(key, "taken"), beside(key, "refused")}}, err
}

// Open implements [skitter.Opener].
func (in *inbox) Open(ctx context.Context) error {
	ctx, in.stop = context.WithCancel(ctx)
	in.running.Go(func() {
		if err := in.serve(ctx); err != nil && ctx.Err() == nil {
			in.crawler.Abort(fmt.Errorf("taking start requests from %s: %w", in.keys[0], err))
		}
	})
	return nil
}

// Close implements [skitter.Closer].
func (in *inbox) Close(context.Context) error {
	in.stop()
	in.giveUp()
	in.running.Wait()
	in.close()
	return nil
}

func (in *inbox) serve(ctx context.Context) error {
	var done string
	var refused []string
	for {
		size := int64(batchSize)
		if ctx.Err() != nil {
			size = 0 // take no more, and only acknowledge the last batch
		}
		result, err := in.runDurably(messagesScript, in.keys, append([]string{done, newName(), number(size)}, refused...))
		if err != nil || size == 0 {
			return err
		}
		batch, _ := result.AsStrSlice() // or nil
		done, refused = "", nil
		if len(batch) > 0 {
			done = batch[0]
			refused, err = in.send(done, batch[1:])
		} else {
			select {
			case <-time.After(pollEvery):
			case <-ctx.Done():
			}
		}
		if err != nil {
			return err
		}
	}
}

// send returns a record of each message that makes no request.
func (in *inbox) send(batch string, messages []string) (refused []string, err error) {
	for i, text := range messages {
		r, err := message.Parse(text)
		if err == nil {
			err = in.crawler.SendOnce(fmt.Sprint(batch, ":", i), r)
		}
		if err == nil {
			continue
		}
		if failure := in.crawler.Sync(); failure != nil {
			return nil, failure // the job failed, not the message
		}
		in.crawler.Logger().Warn("a start message is set aside", "reason", err, "in", in.keys[2])
		refused = append(refused, encode(struct {
			Reason  string `json:"reason"`
			Message string `json:"message"`
		}{err.Error(), text}))
	}
	return refused, in.crawler.Sync()
}
