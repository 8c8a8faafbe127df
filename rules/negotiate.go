package rules

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/skitter/skitter"
)

// acceptJSON still takes any type, as many APIs mislabel their JSON.
const acceptJSON = "application/json, */*;q=0.1"

// A negotiator asks for JSON where a site has answered a kind of page that reads JSON
// with HTML, and said that this depends on Accept. Django REST framework and Rails do so.
// Other sites keep getting the usual header, by which the HTTP cache knows their pages.
type negotiator struct {
	program *program
	learned sync.Map // of the names of kinds of page
}

func (pg *page) readsOnlyJSON() bool {
	return pg.render == nil && (pg.format == "json" || pg.format == "" && !pg.wantsMarkup())
}

func (n *negotiator) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	pg := n.program.page(r.CallbackName)
	if pg == nil || r.Header.Get("Accept") != "" || !pg.readsOnlyJSON() {
		return next(ctx, r)
	}
	if _, known := n.learned.Load(pg.name); known {
		r.Header.Set("Accept", acceptJSON)
		return next(ctx, r)
	}
	resp, err := next(ctx, r)
	if err != nil || r.Method != http.MethodGet || resp.Status != http.StatusOK || !variesByAccept(resp.Header) || !strings.HasPrefix(strings.TrimSpace(string(resp.Body[:min(len(resp.Body), 512)])), "<") {
		return resp, err
	}
	n.learned.Store(pg.name, true)
	return nil, &skitter.Retry{Reason: "the site gives JSON only to those who ask for it"}
}

func variesByAccept(header http.Header) bool {
	for name := range strings.SplitSeq(strings.Join(header.Values("Vary"), ","), ",") {
		if strings.EqualFold(strings.TrimSpace(name), "Accept") {
			return true
		}
	}
	return false
}
