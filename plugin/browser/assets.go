package browser

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/skitter/skitter"
)

const (
	maxAssetBytes = 64 << 20
	assetOverhead = 2 << 10 // about what an entry takes beside its body
	assetLifetime = 10 * time.Minute
)

// assets caches scripts and styles across pages, since each tab begins with an empty
// cache. It is emptied when it is full or old.
type assets struct {
	mu      sync.Mutex
	entries map[assetKey]*asset
	size    int
	since   time.Time
}

// An assetKey has everything that may change the response, or the right to see it. The
// zero value marks a request that must not be cached.
type assetKey struct {
	url, session, origin, agent, authorization string
	ignoresRobots, offsite                     bool
}

type asset struct {
	ready chan struct{}
	resp  *skitter.Response // nil if it cannot be shared
}

func (p *page) assetKey(s *pausedRequest) assetKey {
	if !s.isAsset() || s.Request.Method != http.MethodGet || p.request.DontCache {
		return assetKey{}
	}
	r := p.translate(s)
	return assetKey{
		url: r.URL, session: r.Session, origin: r.Header.Get("Origin"), agent: r.Header.Get("User-Agent"),
		authorization: r.Header.Get("Authorization"), ignoresRobots: r.DontObeyRobots, offsite: r.AllowOffsite,
	}
}

func (a *assets) get(ctx context.Context, key assetKey, download func() (*skitter.Response, error)) (*skitter.Response, error) {
	if key == (assetKey{}) {
		return download()
	}
	entry, first := a.claim(key)
	if !first {
		select {
		case <-entry.ready:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if entry.resp != nil {
			return entry.resp, nil
		}
		return download()
	}
	defer close(entry.ready)
	resp, err := download()
	a.mu.Lock()
	defer a.mu.Unlock()
	if err == nil && isShareable(resp) {
		entry.resp = &skitter.Response{Status: resp.Status, Header: resp.Header.Clone(), Body: resp.Body}
		entry.resp.Header.Del("Set-Cookie")
		a.size += len(resp.Body) + len(key.url) + assetOverhead
	} else {
		delete(a.entries, key)
	}
	return resp, err
}

func (a *assets) claim(key assetKey) (entry *asset, first bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.size > maxAssetBytes || time.Since(a.since) > assetLifetime {
		a.entries, a.size, a.since = map[assetKey]*asset{}, 0, time.Now()
	}
	entry = a.entries[key]
	if entry != nil {
		return entry, false
	}
	entry = &asset{ready: make(chan struct{})}
	a.entries[key] = entry
	return entry, true
}

// isShareable reports whether resp looks like a static file, and not one made for this
// page.
func isShareable(resp *skitter.Response) bool {
	control := strings.ToLower(strings.Join(resp.Header["Cache-Control"], ","))
	vary := strings.ToLower(strings.Join(resp.Header["Vary"], ","))
	for _, word := range []string{"no-store", "no-cache", "private", "cookie", "referer", "*"} {
		if strings.Contains(control, word) || strings.Contains(vary, word) {
			return false
		}
	}
	lasts := strings.Contains(control, "max-age=") && !strings.Contains(control, "max-age=0")
	return resp.Status == http.StatusOK && (lasts || resp.Header["Last-Modified"] != nil)
}
