package middleware

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/retry"
	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/settings"
)

var retrySettings = []settings.Definition{
	{Name: "RETRY_HTTP_CODES", Default: []int{500, 502, 503, 504, 522, 524, 408, 429}, Help: "The statuses that are retried."},
	{
		Name: "RETRY_METHODS", Default: []string{"GET", "HEAD", "OPTIONS", "PUT", "DELETE"},
		Help: "The methods that are safe to repeat. Others are retried only if the server cannot have acted on them.",
	},
}

// retrier asks again after a failure that may pass.
type retrier struct {
	policy      *retry.Policy
	statuses    []int
	repeatable  repeatable
	longestWait time.Duration
}

func newRetrier(c skitter.Crawler) (*retrier, error) {
	s := c.Settings()
	if !s.Bool("RETRY_ENABLED") {
		return nil, skitter.ErrNotConfigured
	}
	return &retrier{
		policy: retry.New(c), statuses: s.Ints("RETRY_HTTP_CODES"), repeatable: newRepeatable(s), longestWait: s.Duration("RETRY_AFTER_MAX"),
	}, nil
}

func (m *retrier) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	resp, err := next(ctx, r)
	var again *skitter.Retry
	if err != nil {
		again = m.afterError(r, err)
	} else if slices.Contains(m.statuses, resp.Status) {
		again = m.afterStatus(r, resp)
	}
	if again != nil {
		return nil, again
	}
	return resp, err
}

func (m *retrier) afterError(r *skitter.Request, err error) *skitter.Retry {
	failure, ok := errors.AsType[*download.Error](err)
	if !ok || !failure.Temporary() || failure.Sent() && !m.repeatable.allows(r) {
		return nil
	}
	return m.policy.Next(r, string(failure.Kind), err.Error(), 0)
}

func (m *retrier) afterStatus(r *skitter.Request, resp *skitter.Response) *skitter.Retry {
	turnedAway := overloaded(resp.Status) || resp.Status == http.StatusRequestTimeout
	wait := retryAfter(resp.Header)
	if slices.Contains(r.AllowStatus, resp.Status) || !turnedAway && !m.repeatable.allows(r) || wait > m.longestWait {
		return nil
	}
	status := strings.TrimSpace(fmt.Sprintf("%d %s", resp.Status, http.StatusText(resp.Status)))
	return m.policy.Next(r, status, "HTTP "+status, wait)
}

// repeatable lists the methods that do no harm if they arrive twice.
type repeatable []string

func newRepeatable(s *settings.Settings) (methods repeatable) {
	for _, method := range s.Strings("RETRY_METHODS") {
		methods = append(methods, strings.ToUpper(method))
	}
	return methods
}

// allows reports whether r may reach the server twice.
func (methods repeatable) allows(r *skitter.Request) bool {
	return slices.Contains(methods, r.Method) || r.MaxRetries > 0 || r.Header["Idempotency-Key"] != nil
}
