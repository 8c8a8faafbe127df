package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job/frontier"
	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/internal/web/weburl"
)

// An attempt is what one pass through the downloader middlewares holds. It rides
// in the context, down to the network.
type attempt struct {
	permit *frontier.Permit
	share  share
	// unpaced is for the parts of a rendered page, which has had its turn at the host.
	unpaced bool
}

type attemptKey struct{}

// attempt takes r through the downloader middlewares once. The host's place is
// held until they have all seen the answer, so that none of them is too late to
// slow the host.
func (e *Engine) attempt(ctx context.Context, a *attempt, r *skitter.Request) (resp *skitter.Response, err error) {
	e.network.applyDefaults(r)
	var grow func(n int) error
	if a.share.budget != nil {
		grow = func(n int) error { return a.share.growTo(ctx, a.share.size+n) }
	}
	err = skitter.Protect(func() (err error) {
		resp, err = e.components.download(download.WithGrow(context.WithValue(ctx, attemptKey{}, a), grow), r)
		return err
	})
	if err == nil {
		err = a.share.growTo(ctx, len(resp.Body)) // a middleware may have made it
	}
	a.share.whole.Store(true)
	a.permit.Release()
	if err != nil {
		return nil, err
	}
	e.network.answered.Store(true)
	skitter.Send(e.Signals(), skitter.ResponseReceived{Crawler: e, Response: resp})
	return resp, nil
}

// Fetch implements [skitter.Crawler].
func (e *Engine) Fetch(ctx context.Context, r *skitter.Request) (*skitter.Response, error) {
	if !e.running.Load() {
		return nil, errNotRunning
	}
	if outer, ok := ctx.Value(attemptKey{}).(*attempt); ok {
		outer.permit.Yield() // a middleware that fetches must not wait for itself
	}
	r = r.Normalized()
	resp, err := e.fetch(ctx, r, false)
	if err == nil && !r.Accepts(resp.Status) {
		err = &skitter.HTTPError{Response: resp}
	}
	if err == nil && r.Stream != nil {
		err = streamHeldBody(r.Stream, resp)
	}
	if err != nil {
		err = fmt.Errorf("fetching %s: %w", clip(weburl.Redacted(r.URL)), err)
	}
	return resp, err
}

// streamHeldBody gives the stream a body that came from a middleware or a browser.
func streamHeldBody(stream *skitter.Stream, resp *skitter.Response) error {
	if resp.Status/100 != 2 || len(resp.Body) == 0 {
		return nil
	}
	w, err := stream.Open()
	if err == nil {
		_, err = w.Write(resp.Body)
	}
	resp.Streamed, resp.Body = int64(len(resp.Body)), nil
	return err
}

// fetch does in place what the queue does for a page: it waits, retries and redirects.
func (e *Engine) fetch(ctx context.Context, sent *skitter.Request, unpaced bool) (*skitter.Response, error) {
	if refusal := e.components.filter(sent); refusal != nil {
		return nil, refusal
	}
	for {
		e.network.budget.passOverdraft()
		// It has no share of the budget: the page that asks holds one, and would wait for itself.
		resp, err := e.attempt(ctx, &attempt{permit: e.frontier.Permit(), unpaced: unpaced}, nextAttempt(sent))
		var wait time.Duration
		var interrupted <-chan struct{}
		if retry, ok := errors.AsType[*skitter.Retry](err); ok {
			sent.Retries++
			wait = retry.After
		} else if postpone, ok := errors.AsType[*skitter.Postpone](err); ok {
			// A long wait, as for an outage, must not delay a shutdown. The error puts the page back.
			wait = postpone.After
			if wait > 0 {
				interrupted = e.impatient.Done()
			}
		} else if redirect, ok := errors.AsType[*skitter.Redirect](err); ok {
			var refusal *skitter.Refusal
			if sent, refusal = e.redirected(sent, redirect); refusal != nil {
				return nil, refusal
			}
		} else {
			return resp, err
		}
		select {
		case <-time.After(wait):
		case <-interrupted:
			return nil, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
