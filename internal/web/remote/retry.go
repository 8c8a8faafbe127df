package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/settings"
)

const (
	maxBackoff    = 30 * time.Second
	maxRetryAfter = 10 * time.Minute
)

// A RetryAfter is a failure whose server has said how long to wait.
type RetryAfter struct {
	Err  error
	Wait time.Duration
}

func (r RetryAfter) Error() string { return r.Err.Error() }

// Retry calls attempt until it succeeds, is refused or has failed too often, and
// warn before each wait.
func Retry(ctx context.Context, s *settings.Settings, attempt func() error, warn func(err error, wait time.Duration)) error {
	times, backoff := s.Int("FEED_RETRY_TIMES"), s.Duration("FEED_RETRY_DELAY")
	for n := 0; ; n++ {
		err := attempt()
		if err == nil || errors.Is(err, errkind.Invalid) || ctx.Err() != nil {
			return err
		}
		if n >= times {
			return fmt.Errorf("gave up after %d attempts: %w", n+1, err)
		}
		wait := backoff + rand.N(backoff/4+1)
		if later, ok := errors.AsType[RetryAfter](err); ok {
			wait = max(wait, min(later.Wait, maxRetryAfter))
		}
		warn(err, wait.Round(time.Millisecond))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return errors.Join(err, context.Cause(ctx))
		}
		backoff = max(backoff, min(2*backoff, maxBackoff))
	}
}
