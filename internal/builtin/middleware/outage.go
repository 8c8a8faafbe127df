package middleware

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/internal/web/weburl"
)

const (
	// maxOrigins is the number of origins at which those with no outage are forgotten.
	maxOrigins = 100_000
	// maxProbeSize is how much of a page a probe reads. A larger page counts as an answer.
	maxProbeSize = 1 << 20
	// maxProbeGap is where the doubling of the gap between probes stops.
	maxProbeGap = 5 * time.Second
)

// outages is the part of the retry middleware that waits for a host that has stopped
// answering. It tells a broken page from a dead host by asking again for a page that
// has worked. During an outage it postpones the host's requests, which spends no
// retry and keeps no worker waiting, and lets one at a time through as a probe.
//
// Each process of a fleet judges for itself.
type outages struct {
	crawler skitter.Crawler
	retrier *retrier
	timing  outageTiming

	mu      sync.Mutex
	origins map[string]*originHealth
}

func newOutages(c skitter.Crawler, m *retrier) *outages {
	timeout := c.Settings().Duration("HOST_OUTAGE_TIMEOUT")
	maxGap := min(maxProbeGap, max(timeout/8, time.Millisecond))
	firstGap := min(max(c.Settings().Duration("RETRY_BACKOFF_BASE"), time.Millisecond), maxGap)
	return &outages{crawler: c, retrier: m, timing: outageTiming{firstGap, maxGap, timeout}, origins: map[string]*originHealth{}}
}

func (o *outages) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	// A rendered page cannot wait minutes for one of its scripts.
	if o.timing.timeout == 0 || r.PartOf != "" || !isWeb(r.URL) {
		return next(ctx, r)
	}
	a := outageAttempt{outages: o, origin: o.originOf(r), request: r, proxy: r.Proxy, next: next}
	switch turn := a.origin.admit(); turn.kind {
	case turnWait:
		return nil, a.postpone()
	case turnFail:
		return nil, a.givenUp()
	case turnProbe:
		return a.probe(ctx, turn)
	}
	return a.send(ctx)
}

func (o *outages) originOf(r *skitter.Request) *originHealth {
	name := weburl.Origin(r.URL)
	o.mu.Lock()
	defer o.mu.Unlock()
	if known := o.origins[name]; known != nil {
		return known
	}
	if len(o.origins) >= maxOrigins {
		for other, h := range o.origins {
			if !h.isDown() {
				delete(o.origins, other)
			}
		}
	}
	h := newOriginHealth(strings.Clone(name), o.timing)
	o.origins[h.name] = h
	return h
}

// An outageAttempt is one request's pass through [outages].
type outageAttempt struct {
	*outages
	origin  *originHealth
	request *skitter.Request
	proxy   string // the request's own, before inner middlewares choose one
	next    skitter.Downloader
}

// send downloads the request, and postpones it if its failure is the host's.
func (a *outageAttempt) send(ctx context.Context) (*skitter.Response, error) {
	r, began := a.request, time.Now()
	resp, err := a.next(ctx, r)
	switch signOf(r, resp, err) {
	case signUp:
		a.answered(resp)
	case signDown:
		if a.hostIsDown(ctx, began, resp, err) && a.retrier.mayRepeat(r, resp, err) && a.origin.excuse(r.Fingerprint()) {
			return nil, a.postpone()
		}
	}
	return resp, err
}

// answered lets a POST be the good page only if it may be repeated, as a search may. A PUT
// or DELETE may be too, but not after later requests.
func (a *outageAttempt) answered(resp *skitter.Response) {
	r := a.request
	a.origin.answered(r, resp, r.Method == http.MethodGet || r.Method == http.MethodPost && a.retrier.repeatable.allows(r) && r.Header["Idempotency-Key"] == nil)
}

// hostIsDown reports whether a failed download met an outage, and begins one if need be.
func (a *outageAttempt) hostIsDown(ctx context.Context, began time.Time, resp *skitter.Response, err error) bool {
	wait := askedWait(resp)
	if wait >= min(a.timing.timeout, a.retrier.longestWait) && wait > 0 {
		return false // the backoff middleware deals with a host that asks for so long
	}
	last := !a.retrier.wouldRetry(a.request, resp, err)
	// A check would sit through the host's Retry-After, so a long one is left to the retries while there are any.
	down, page := a.origin.failed(a.request, began, last, wait <= maxProbeGap)
	if !down && page.url != "" {
		sign, _ := a.check(ctx, page)
		down = a.origin.checked(sign != signDown)
	}
	return down
}

// probe finds out whether an outage is over. If it is, the request gets its answer.
func (a *outageAttempt) probe(ctx context.Context, turn turn) (*skitter.Response, error) {
	defer a.origin.endProbe(turn.outage)
	r := a.request
	if turn.goodPage.url != "" {
		sign, wait := a.check(ctx, turn.goodPage)
		if sign != signDown && ctx.Err() == nil {
			a.recovered()
			return a.send(ctx)
		}
		// Now and then the request is tried as well, in case it is the good page that broke.
		if turn.round%4 != 3 || !a.retrier.repeatable.allows(r) || r.DontRetry || wait > 0 {
			return nil, a.stillDown(ctx, wait)
		}
	}
	if r.Stream == nil && r.Render == nil {
		r.Timeout = a.origin.probeTimeout(r.Timeout)
	}
	resp, err := a.next(ctx, r)
	switch signOf(r, resp, err) {
	case signUp:
		a.recovered()
		a.answered(resp)
	case signDown:
		if held := a.stillDown(ctx, askedWait(resp)); a.retrier.mayRepeat(r, resp, err) {
			return nil, held
		}
	case signNone:
		if is[*blockError](err) {
			a.recovered()
		}
	}
	return resp, err
}

// check asks for a page that has worked, by the request's route and with its
// credentials. The answer goes to no callback.
func (a *outageAttempt) check(ctx context.Context, page goodPage) (_ sign, retryAfter time.Duration) {
	probe := probeFor(a.request, page.url, a.proxy)
	probe.Method, probe.Body, probe.Timeout = page.method, page.body, a.origin.probeTimeout(probe.Timeout)
	if page.contentType != "" {
		probe.Header.Set("Content-Type", page.contentType)
	}
	a.crawler.Stats().Inc("outage/probe_count", 1)
	resp, err := a.next(ctx, probe)
	if is[*skitter.Retry](err) && !is[*blockError](err) {
		return signDown, 0 // a proxy failed, so the host has not been heard from
	}
	return signOf(probe, resp, err), askedWait(resp)
}

// probeFor returns a GET of url that goes r's way, with r's credentials, past every cache.
func probeFor(r *skitter.Request, url, proxy string) *skitter.Request {
	probe := &skitter.Request{URL: url, Method: http.MethodGet, Header: r.Header.Clone(), Session: r.Session, Options: skitter.Options{
		DontCache: true, DontThrottle: true, DontMergeCookies: r.DontMergeCookies, MaxSize: maxProbeSize,
		Timeout: r.Timeout, Slot: r.Slot, Proxy: proxy, BindAddress: r.BindAddress,
	}}
	for _, name := range []string{"Cookie", "Content-Type", "Content-Length", "If-None-Match", "If-Modified-Since", "Range", "Referer", "Idempotency-Key"} {
		delete(probe.Header, name)
	}
	probe.Header.Set("Cache-Control", "no-cache")
	return probe
}

// stillDown records a failed probe, and returns the error for its request.
func (a *outageAttempt) stillDown(ctx context.Context, retryAfter time.Duration) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	news := a.origin.probeFailed(retryAfter)
	if news.confirmed {
		a.crawler.Stats().Inc("outage/count", 1)
		a.crawler.Logger().Warn("the host has stopped answering, so its requests wait", "host", a.origin.name, "for_up_to", a.timing.timeout)
	}
	if news.justGivenUp {
		a.crawler.Stats().Inc("outage/given_up", 1)
		a.crawler.Logger().Error("giving up on the host, so its remaining requests fail; with a job, --retry-failed takes them up later",
			"host", a.origin.name, "HOST_OUTAGE_TIMEOUT", a.timing.timeout)
	}
	if news.givenUp {
		return a.givenUp()
	}
	return a.postpone()
}

func (a *outageAttempt) recovered() {
	if lasted, confirmed := a.origin.recover(); confirmed {
		a.crawler.Logger().Info("the host answers again", "host", a.origin.name, "after", lasted.Round(100*time.Millisecond))
	}
}

func (a *outageAttempt) postpone() error {
	wait, rest := a.origin.nextWait()
	if rest > 0 {
		a.crawler.Slot(a.request.SlotName()).Hold(rest)
	}
	return &skitter.Postpone{After: wait}
}

func (a *outageAttempt) givenUp() error {
	return fmt.Errorf("%s was down for longer than HOST_OUTAGE_TIMEOUT (%v)", a.origin.name, a.timing.timeout)
}

// A sign is what one download shows of its host.
type sign int8

const (
	signNone sign = iota
	signUp
	signDown
)

func signOf(r *skitter.Request, resp *skitter.Response, err error) sign {
	switch {
	case is[*skitter.Redirect](err):
		return signUp
	case err != nil:
		if failure, ok := errors.AsType[*download.Error](err); ok && failure.Temporary() && failure.Kind != download.KindBrowser {
			return signDown
		}
		return signNone
	case isReplayed(resp):
		return signNone
	case resp.Status >= http.StatusInternalServerError && !slices.Contains(r.AllowStatus, resp.Status):
		return signDown
	}
	return signUp
}

// askedWait returns the Retry-After of a response, which may be nil.
func askedWait(resp *skitter.Response) time.Duration {
	if resp == nil {
		return 0
	}
	return retryAfter(resp.Header)
}
