package middleware

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/settings"
)

var redirectSettings = []settings.Definition{
	{Name: "REDIRECT_ENABLED", Default: true, Help: "Follow 301, 302, 303, 307 and 308."},
	{Name: "REDIRECT_MAX_TIMES", Default: 20, Help: "The most redirects and meta refreshes that one request follows."},
	{Name: "REDIRECT_PRIORITY_ADJUST", Default: 2, Signed: true, Help: "Added to a request's priority at each redirect."},
}

// hops makes the redirects of both Location and meta refresh.
type hops struct {
	limit, priority int
	referrerPolicy  string
}

func newHops(s *settings.Settings) hops {
	return hops{limit: s.Int("REDIRECT_MAX_TIMES"), priority: s.Int("REDIRECT_PRIORITY_ADJUST"), referrerPolicy: s.String("REFERRER_POLICY")}
}

// next returns the error that takes r on to url, as if sent from the page at referer.
func (h hops) next(r *skitter.Request, resp *skitter.Response, url, referer string, status int) error {
	if len(r.Redirects) >= h.limit {
		return &skitter.Refusal{Fate: skitter.FateRedirectLoop, Reason: fmt.Sprintf("more redirects than REDIRECT_MAX_TIMES (%d)", h.limit)}
	}
	policy := referrerPolicies[cmp.Or(declaredPolicy(resp.Header), r.ReferrerPolicy, h.referrerPolicy)]
	return &skitter.Redirect{URL: url, Status: status, Referer: newReferrer(referer).to(url, policy), Priority: h.priority}
}

// redirector follows Location.
type redirector struct{ hops hops }

func newRedirector(c skitter.Crawler) (*redirector, error) {
	if !c.Settings().Bool("REDIRECT_ENABLED") {
		return nil, skitter.ErrNotConfigured
	}
	return &redirector{newHops(c.Settings())}, nil
}

func (m *redirector) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	resp, err := next(ctx, r)
	if err != nil || !isRedirect(resp.Status) || r.DontRedirect || slices.Contains(r.AllowStatus, resp.Status) {
		return resp, err
	}
	location := first(resp.Header, "Location")
	if location == "" {
		return resp, nil
	}
	url, err := weburl.NewBase(r.URL, nil).Resolve(location)
	if err != nil {
		return nil, &skitter.Refusal{Fate: skitter.FateBadURL, Reason: "redirected to a bad URL: " + err.Error()}
	}
	if fragment := weburl.Fragment(r.URL); fragment != "" && !strings.Contains(url, "#") {
		url += "#" + fragment
	}
	return nil, m.hops.next(r, resp, url, r.Referer, resp.Status)
}

func isRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}
