package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/frontier"
	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/internal/web/weburl"
)

// A visit is one lease of one request. It ends in a fate, a step (a retry or a
// redirect), or with the lease given back.
type visit struct {
	*Engine
	ctx     context.Context
	ticket  frontier.Ticket
	entry   *job.Entry
	request *skitter.Request // this attempt's copy, at the end of its redirects
	url     string           // that copy's, before any middleware changed it
	movedTo string           // where a rendered page went by itself, or a refused redirect led
	counts  []string         // for the commit of its fate
	tally   tally
}

func (e *Engine) process(ctx context.Context, lease frontier.Lease) tally {
	a := &attempt{permit: lease.Permit, share: share{budget: e.network.budget}}
	defer a.share.release()
	entry, err := e.store.Lease(lease.ID)
	if err != nil {
		a.permit.Release()
		if !errors.Is(err, job.ErrNotLeased) {
			e.abort(err)
		}
		return tally{}
	}
	v := visit{Engine: e, ctx: ctx, ticket: lease.Ticket, entry: entry, request: nextAttempt(entry.Request)}
	v.url = v.request.URL
	e.autoRender.apply(v.request)
	if entry.Refusal != nil {
		a.permit.Release()
		v.fail(nil, entry.Refusal)
	} else if skipped := e.delta.skips(entry); skipped != nil {
		a.permit.Release()
		v.finish(&job.Commit{Outcome: skipped}, nil)
	} else if resp, err := e.attempt(ctx, a, v.request); err != nil {
		v.steer(err)
	} else {
		v.call(a, resp)
	}
	return v.tally
}

// steer acts on the error that came out of the downloader middlewares.
func (v *visit) steer(err error) {
	sent := v.entry.Request
	if v.interrupted(err) {
		return
	}
	if retry, ok := errors.AsType[*skitter.Retry](err); ok {
		v.retry(retry, sent.Redirects, v.ticket.Slot)
		return
	}
	redirect, ok := errors.AsType[*skitter.Redirect](err)
	if !ok {
		v.fail(nil, err)
		return
	}
	next, refusal := v.redirected(sent, redirect)
	if refusal != nil {
		v.movedTo = clip(redirect.URL)
		v.fail(nil, refusal)
		return
	}
	to := nextAttempt(next)
	v.step(&job.Step{
		Kind: job.Redirected, Status: redirect.Status, Reason: "to " + clip(weburl.Redacted(to.URL)),
		Retries: sent.Retries, Redirects: next.Redirects, Slot: to.SlotName(), Priority: v.ticket.Priority + redirect.Priority,
	})
}

// interrupted gives the lease back if the page was cut off or postponed. Whatever
// a page made after the cut may be incomplete, error or no error.
func (v *visit) interrupted(err error) bool {
	postpone, postponed := errors.AsType[*skitter.Postpone](err)
	if !postponed && v.ctx.Err() == nil {
		return false
	}
	if postponed && postpone.After > 0 && v.fleet != nil {
		v.fleet.Postpone(v.ticket.ID, postpone.After)
		return true
	}
	if postponed {
		v.ticket.NotBefore = time.Now().Add(postpone.After)
	}
	v.store.Release(v.ticket.ID)
	v.frontier.Push(v.ticket)
	return true
}

func (v *visit) retry(retry *skitter.Retry, redirects []skitter.Redirect, slot string) {
	v.step(&job.Step{
		Kind: job.Retried, Reason: clip(retry.Reason), Retries: v.entry.Request.Retries + 1, Redirects: redirects,
		Slot: slot, Priority: v.ticket.Priority + retry.Priority, NotBefore: time.Now().Add(retry.After),
	})
}

func (v *visit) step(step *job.Step) {
	step.URL = v.url
	if v.Logger().Enabled(v.ctx, slog.LevelDebug) {
		v.Logger().Debug(string(step.Kind)+" "+step.Reason, "url", weburl.Redacted(v.url))
	}
	v.commit(&job.Commit{Request: v.entry.ID, Step: step})
}

// call runs the request's callback on its response.
func (v *visit) call(a *attempt, resp *skitter.Response) {
	page, err := v.binding.Call(v.ctx, v.Engine, resp, nil, v.components.spider...)
	if plain := v.autoRender.harvest(page, err); v.autoRender.suspects(page, plain) {
		v.secondLook(a, plain)
		return
	}
	v.answer(page, err)
}

// answer acts on what came out of the spider middlewares.
func (v *visit) answer(page *skitter.Page, err error) {
	resp := page.Response
	v.movedTo = resp.Rendering.MovedTo
	if unwanted, ok := errors.AsType[*skitter.HTTPError](err); ok && unwanted.Response == resp {
		v.fail(resp, unwanted)
		return
	}
	if err == nil {
		if incomplete := v.checkComplete(page); incomplete != nil {
			v.fail(resp, incomplete)
			return
		}
	}
	v.conclude(page, err, job.Outcome{Fate: skitter.FateDone, Status: resp.Status})
}

// fail ends a request that its callback will not see, by way of its errback.
func (v *visit) fail(resp *skitter.Response, failure error) {
	outcome := outcomeOf(failure)
	if v.request.ErrbackName == "" {
		if !v.interrupted(nil) {
			v.finish(&job.Commit{Outcome: &outcome}, failure)
		}
		return
	}
	if resp == nil {
		resp = &skitter.Response{URL: v.url, Header: http.Header{}, Request: v.request}
	}
	page, err := v.binding.Call(v.ctx, v.Engine, resp, failure, v.components.spider...)
	if errors.Is(err, failure) {
		*page.Output(), err = skitter.Output{}, nil // the errback passed it on
	}
	v.conclude(page, err, outcome)
}

func outcomeOf(failure error) job.Outcome {
	outcome := job.Outcome{Fate: skitter.FateFailed, Reason: clip(failure.Error()), Failed: true}
	if refusal, ok := errors.AsType[*skitter.Refusal](failure); ok {
		outcome.Fate = refusal.Fate
	} else if unwanted, ok := errors.AsType[*skitter.HTTPError](failure); ok {
		outcome.Fate, outcome.Status = skitter.FateHTTPError, unwanted.Response.Status
	} else if download.IsTooLarge(failure) {
		outcome.Fate = skitter.FateTooLarge
	}
	switch outcome.Fate {
	case skitter.FateFailed, skitter.FateCallbackError:
	case skitter.FateHTTPError:
		status := outcome.Status
		outcome.Failed = status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests || status >= 500
	default:
		outcome.Failed = false
	}
	return outcome
}

// conclude commits what a callback or errback came to.
func (v *visit) conclude(page *skitter.Page, err error, outcome job.Outcome) {
	if v.interrupted(err) {
		return
	}
	c := &job.Commit{Outcome: &outcome}
	var out yield
	if err == nil {
		out, err = v.gather(page, c)
		if err != nil && v.interrupted(err) || err == nil && v.rejectHollow(page, c) {
			return
		}
	}
	if asked, ok := errors.AsType[*skitter.Retry](err); ok {
		retry := asked
		if !asked.Force {
			retry = v.retries.Next(v.entry.Request, "callback", asked.Reason, asked.After)
		}
		if retry != nil {
			v.retry(retry, nil, v.entry.Request.SlotName()) // from the first URL: a ban may be a redirect
			return
		}
		err = &skitter.Refusal{Fate: skitter.FateFailed, Reason: fmt.Sprintf("%s (after %d retries)", asked.Reason, v.entry.Request.Retries)}
	}
	if err != nil {
		c = &job.Commit{Outcome: v.blame(page, err)}
	}
	if c.Outcome.Fate != skitter.FateDuplicate {
		v.checks.Page(page, c)
	}
	if !v.interrupted(nil) && v.finish(c, err) {
		v.announce(page, c, out)
	}
}

// blame turns a callback's error into a fate.
func (v *visit) blame(page *skitter.Page, err error) *job.Outcome {
	// Only its own refusal: a wrapped one is about something that it fetched.
	if refusal, ok := err.(*skitter.Refusal); ok { //nolint:errorlint // see above
		outcome := outcomeOf(refusal)
		outcome.Status = page.Status
		return &outcome
	}
	v.countSpiderError(page.Response, err)
	name := v.request.CallbackName
	if page.Failure != nil {
		name = v.request.ErrbackName
	}
	return &job.Outcome{Fate: skitter.FateCallbackError, Status: page.Status, Reason: clip(name + ": " + err.Error()), Failed: true}
}

func (e *Engine) countSpiderError(resp *skitter.Response, err error) {
	kind := strings.TrimPrefix(fmt.Sprintf("%T", err), "*")
	e.Stats().Inc("spider_exceptions/count", 1)
	e.Stats().Inc("spider_exceptions/"+kind, 1)
	skitter.Send(e.Signals(), skitter.SpiderError{Crawler: e, Response: resp, Err: err})
}

// finish commits a fate, and reports it.
func (v *visit) finish(c *job.Commit, cause error) bool {
	c.Request, c.Counts = v.entry.ID, append(c.Counts, v.counts...)
	outcome := c.Outcome
	if len(v.entry.Request.Redirects) > 0 {
		outcome.FinalURL = v.url
	}
	if v.movedTo != "" {
		outcome.FinalURL = v.movedTo
	}
	v.planRevisit(c)
	v.countSession(c)
	for i, item := range c.Items {
		if item.Partial {
			c.Items[i].Counts = append(slices.Clip(item.Counts), job.CountPartial)
		}
	}
	if !v.commit(c) {
		return false
	}
	v.tally.page = outcome.Status != 0
	if outcome.Failed {
		v.tally.failures++
	}
	for _, item := range c.Items {
		if item.ID != 0 {
			v.tally.items++
		}
	}
	v.report(v.url, v.entry.Parent == 0, outcome, cause)
	skitter.Send(v.Signals(), skitter.RequestFinished{
		Crawler: v.Engine, Request: v.request, Fate: outcome.Fate, Reason: outcome.Reason, Failed: outcome.Failed, Items: v.tally.items,
	})
	return true
}
