package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"sync/atomic"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/render"
	"github.com/skitter/skitter/internal/web/charset"
	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/internal/web/secret"
)

// network is the far end of the downloader middlewares.
type network struct {
	engine    *Engine
	client    *download.Client
	browser   render.Browser // nil without the plug-in
	budget    *budget
	transfers chan struct{} // fetches count towards CONCURRENT_REQUESTS too
	defaults  skitter.Options
	warnSize  int
	answered  atomic.Bool
	shortage  shortage
}

func newNetwork(e *Engine, concurrency int) (*network, error) {
	s := e.Settings()
	n := &network{
		engine: e, budget: newBudget(s.Int("SCRAPER_SLOT_MAX_ACTIVE_SIZE")), transfers: make(chan struct{}, concurrency),
		warnSize: s.Int("DOWNLOAD_WARNSIZE"),
		defaults: skitter.Options{
			Timeout: s.Duration("DOWNLOAD_TIMEOUT"), MaxSize: int64(s.Int("DOWNLOAD_MAXSIZE")), AllowTruncated: !s.Bool("DOWNLOAD_FAIL_ON_DATALOSS"),
			BindAddress: s.String("DOWNLOAD_BIND_ADDRESS"), Encoding: s.String("RESPONSE_ENCODING"),
		},
	}
	if _, _, err := charset.Lookup(n.defaults.Encoding); n.defaults.Encoding != "" && err != nil {
		return nil, fmt.Errorf("RESPONSE_ENCODING: %w", err)
	}
	if _, err := netip.ParseAddr(n.defaults.BindAddress); n.defaults.BindAddress != "" && err != nil {
		return nil, fmt.Errorf("DOWNLOAD_BIND_ADDRESS: %q is not an IP address", n.defaults.BindAddress)
	}
	err := n.openBrowser()
	if err != nil {
		return nil, err
	}
	n.client, err = download.New(downloadConfig(s, concurrency))
	return n, err
}

// applyDefaults lets middlewares read a request's limits without the settings.
func (n *network) applyDefaults(r *skitter.Request) {
	r.Timeout = cmp.Or(r.Timeout, n.defaults.Timeout)
	r.MaxSize = cmp.Or(r.MaxSize, n.defaults.MaxSize)
	r.BindAddress = cmp.Or(r.BindAddress, n.defaults.BindAddress)
	r.Encoding = cmp.Or(r.Encoding, n.defaults.Encoding)
	r.AllowTruncated = r.AllowTruncated || n.defaults.AllowTruncated
	if r.Stream != nil {
		r.DontCache, r.AllowTruncated = true, false // there will be no body to keep, and no way to take half of one back
	}
}

func (n *network) transfer(ctx context.Context, r *skitter.Request) (*skitter.Response, error) {
	a, ok := ctx.Value(attemptKey{}).(*attempt)
	if !ok {
		return nil, errors.New("a downloader middleware must pass on the context that it was given, or one derived from it")
	}
	if r.Render != nil {
		return n.render(ctx, a, r)
	}
	return n.exchange(ctx, a, r)
}

func (n *network) exchange(ctx context.Context, a *attempt, r *skitter.Request) (*skitter.Response, error) {
	e := n.engine
	var held *place
	if !a.unpaced {
		var err error
		if held, err = n.takePlace(ctx); err != nil {
			return nil, err
		}
		defer held.release()
		if err := a.permit.Start(ctx, r.SlotName()); err != nil {
			return nil, err
		}
	}
	skitter.Send(e.Signals(), skitter.RequestReachedDownloader{Crawler: e, Request: r})
	wire := n.wireRequest(ctx, r)
	if held != nil {
		held.follow(wire)
	}
	got, err := n.download(ctx, a, r.SlotName(), wire)
	a.share.whole.Store(true)
	if errors.Is(err, errStopped) && r.Stream == nil {
		err = nil
	}
	a.permit.Answered(err == nil && got.Status != http.StatusTooManyRequests && got.Status != http.StatusServiceUnavailable)
	skitter.Send(e.Signals(), skitter.RequestLeftDownloader{Crawler: e, Request: r})
	if err != nil {
		return nil, err
	}
	if n.warnSize > 0 && len(got.Body) > n.warnSize {
		e.Logger().Warn("the body is larger than DOWNLOAD_WARNSIZE", "url", secret.Redacted(ctx, r.URL), "bytes", len(got.Body))
	}
	resp := &skitter.Response{
		URL: r.URL, Status: got.Status, Header: got.Header, Body: got.Body, Request: r,
		Protocol: got.Protocol, RemoteAddr: got.RemoteAddr, TLS: got.TLS, Latency: got.Latency, Truncated: got.Truncated, Streamed: got.Streamed,
	}
	skitter.Send(e.Signals(), skitter.ResponseDownloaded{Crawler: e, Response: resp})
	return resp, nil
}

func (n *network) wireRequest(ctx context.Context, r *skitter.Request) *download.Request {
	if r.Referer != "" && r.Header["Referer"] == nil {
		r.Header["Referer"] = []string{r.Referer}
	}
	wire := &download.Request{
		Method: r.Method, URL: r.URL, Header: r.Header, Body: r.Body,
		BindAddress: r.BindAddress, Timeout: r.Timeout, MaxSize: r.MaxSize, AllowTruncated: r.AllowTruncated,
		Grow: download.GrowOf(ctx),
	}
	if r.Proxy != skitter.NoProxy {
		wire.Proxy = r.Proxy
	}
	if r.Stream != nil {
		wire.Sink, wire.MaxSinkSize = r.Stream.Open, r.Stream.MaxSize
	}
	n.watch(wire, r)
	return wire
}

// errStopped ends a download whose response so far is wanted.
var errStopped = errors.New("download stopped")

// watch hooks up the signals that may stop a download.
func (n *network) watch(wire *download.Request, r *skitter.Request) {
	e := n.engine
	stoppable := func(send func(stop func(error))) (err error) {
		send(func(cause error) { err = cmp.Or(cause, errStopped) })
		return err
	}
	if skitter.Connected[skitter.HeadersReceived](e.Signals()) {
		wire.OnHeaders = func(status int, header http.Header, length int64) error {
			return stoppable(func(stop func(error)) {
				skitter.Send(e.Signals(), skitter.HeadersReceived{Crawler: e, Request: r, Status: status, Header: header, Length: length, Stop: stop})
			})
		}
	}
	if skitter.Connected[skitter.BytesReceived](e.Signals()) {
		wire.OnBytes = func(data []byte) error {
			return stoppable(func(stop func(error)) {
				skitter.Send(e.Signals(), skitter.BytesReceived{Crawler: e, Request: r, Data: data, Stop: stop})
			})
		}
	}
}
