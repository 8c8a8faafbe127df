package feed

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	maxBackoff    = 30 * time.Second
	maxRetryAfter = 10 * time.Minute
)

// retryLater is a failure whose cause has said how long to wait.
type retryLater struct {
	error
	wait time.Duration
}

// retry calls attempt until it succeeds, is refused or has failed too often.
func (src source) retry(ctx context.Context, attempt func() error) error {
	times, backoff := src.opts.Settings.Int("FEED_RETRY_TIMES"), src.opts.Settings.Duration("FEED_RETRY_DELAY")
	for n := 0; ; n++ {
		err := attempt()
		if err == nil || errors.Is(err, ErrRefused) || ctx.Err() != nil {
			return err
		}
		if n >= times {
			return fmt.Errorf("gave up after %d attempts: %w", n+1, err)
		}
		wait := backoff + rand.N(backoff/4+1)
		if later, ok := errors.AsType[retryLater](err); ok {
			wait = max(wait, min(later.wait, maxRetryAfter))
		}
		src.opts.Logger.Warn("a feed failed; trying again", "feed", redact(src.target), "error", err, "wait", wait.Round(time.Millisecond))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return errors.Join(err, context.Cause(ctx))
		}
		backoff = max(backoff, min(2*backoff, maxBackoff))
	}
}
