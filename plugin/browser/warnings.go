package browser

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

const maxWarnings = 20

// warnings logs each kind of problem once. The stats count every case.
type warnings struct {
	mu    sync.Mutex
	given map[string]bool
}

func (w *warnings) isNew(kind string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.given[kind] || len(w.given) >= maxWarnings {
		return false
	}
	if w.given == nil {
		w.given = map[string]bool{}
	}
	w.given[kind] = true
	return true
}

// brief returns a URL without its query, which may hold secrets by now.
func brief(url string) string {
	url, _, _ = strings.Cut(weburl.WithoutFragment(url), "?")
	return weburl.Redacted(url)
}

// warnMissing reports a request of the page's that failed or was refused.
func (p *page) warnMissing(s *pausedRequest, err error) {
	if p.watch.ctx.Err() != nil {
		return
	}
	fate, reason := skitter.FateFailed, err.Error()
	if refusal, ok := errors.AsType[*skitter.Refusal](err); ok {
		fate = refusal.Fate
	}
	if fate == skitter.FateOffsite {
		reason += "; add it to RENDER_ALLOWED_DOMAINS if the page needs it"
	}
	p.crawler.Stats().Inc("render/resource_missed/"+string(fate), 1)
	if !slices.Contains([]string{"Script", "XHR", "Fetch", "EventSource", "WebSocket"}, s.ResourceType) {
		return // it is unlikely to change the content
	}
	url := brief(s.Request.URL)
	p.mu.Lock()
	// A page that asks for a stream often has another way to the same data.
	if lacked := url + " (" + reason + ")"; fate == skitter.FateFailed && s.ResourceType != "WebSocket" && s.ResourceType != "EventSource" && !errors.Is(err, errStreamCut) {
		p.failed = cmp.Or(p.failed, lacked)
	} else {
		p.refused = cmp.Or(p.refused, lacked)
	}
	p.mu.Unlock()
	if p.warnings.isNew(string(fate) + " " + weburl.Host(url)) {
		p.crawler.Logger().Warn("a rendered page went without a script or data", "missing", url, "reason", reason, "url", brief(p.request.URL))
	}
}

// warnStillLoading reports a page that is taken as it is, although it is still loading.
func (p *page) warnStillLoading() {
	p.crawler.Stats().Inc("render/never_quiet_count", 1)
	if p.warnings.isNew("restless " + weburl.Host(p.request.URL)) {
		p.crawler.Logger().Warn("a rendered page's network never went quiet, so it may be incomplete; give it a selector to wait for",
			"url", brief(p.request.URL))
	}
}
