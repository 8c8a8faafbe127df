// Package browser renders pages in Chromium, for requests that have a
// [skitter.Render] and for the setting RENDER. Import it for that effect:
//
//	import _ "github.com/skitter/skitter/plugin/browser"
//
// The browser has no network of its own. Each request that a page makes is
// stopped, downloaded through the crawl's middlewares, and answered from there.
package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/render"
	"github.com/skitter/skitter/internal/web/download"
)

func init() { render.Register(open) }

// A renderer renders the pages of one crawl.
type renderer struct {
	config
	crawler  skitter.Crawler
	pool     *pool
	assets   assets
	warnings warnings
}

func open(c skitter.Crawler) (render.Browser, error) {
	config, err := readConfig(c.Settings())
	if err != nil {
		return nil, err
	}
	return &renderer{config: config, crawler: c, pool: newPool(config, c)}, nil
}

func (r *renderer) Close() error { return r.pool.close() }

func (r *renderer) Render(ctx context.Context, source render.Page) (*skitter.Response, error) {
	if err := source.Document.Request.Render.Check(); err != nil {
		return nil, download.BrowserError(err, false)
	}
	if len(source.Document.Body) > maxBody { // a larger message would end the connection, and every page on it
		return nil, tooLarge("the document")
	}
	p := newPage(r, source)
	lease, err := r.pool.acquire(ctx)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	p.tab = lease.tab
	resp, err := p.render(ctx)
	if err == nil {
		r.pool.release(lease, p.onlyOrigin())
	} else {
		r.pool.release(lease, "")
	}
	stats := r.crawler.Stats()
	stats.Inc("render/milliseconds", time.Since(began).Milliseconds())
	if err == nil {
		stats.Inc("render/page_count", 1)
		return resp, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if unwanted, ok := errors.AsType[*skitter.HTTPError](err); ok {
		return unwanted.Response, nil
	}
	if refusal, ok := errors.AsType[*skitter.Refusal](err); ok {
		return nil, refusal
	}
	stats.Inc("render/error_count", 1)
	_, lasting := errors.AsType[*permanentError](err)
	return nil, download.BrowserError(p.explain(err), !lasting)
}

// A permanentError is a failure that a retry cannot fix.
type permanentError struct{ text string }

func (m *permanentError) Error() string { return m.text }

func tooLarge(what string) error {
	return &skitter.Refusal{Fate: skitter.FateTooLarge, Reason: fmt.Sprintf("%s is larger than DOWNLOAD_MAXSIZE, or than the browser's limit of %d MiB", what, maxBody>>20)}
}
