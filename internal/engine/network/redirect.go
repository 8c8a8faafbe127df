package network

import (
	"net/http"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// bodyHeaders describe a body, and go when it does.
var bodyHeaders = []string{"Content-Type", "Content-Length", "Content-Encoding", "Content-Language", "Content-Location"}

// harmlessHeaders may follow a redirect to another origin. Any other could be a secret.
var harmlessHeaders = append([]string{"Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Range", "User-Agent"}, bodyHeaders...)

// NextAttempt returns a copy of the request as its redirects have left it. The job
// keeps the request as it was sent, so nothing that a middleware adds is stored.
func NextAttempt(sent *skitter.Request) *skitter.Request {
	r := sent.Clone()
	if r.Header == nil {
		r.Header = make(http.Header, 8)
	}
	for i, hop := range sent.Redirects {
		r.Redirects[i].From = r.URL
		Follow(r, hop)
	}
	return r
}

// Follow changes r as a browser would for one redirect.
func Follow(r *skitter.Request, hop skitter.Redirect) {
	if becomesGet(r.Method, hop.Status) {
		r.Method, r.Body = http.MethodGet, nil
		for _, name := range bodyHeaders {
			delete(r.Header, name)
		}
	}
	if !trusts(r.URL, hop.URL) {
		for name := range r.Header {
			if !slices.Contains(harmlessHeaders, name) {
				delete(r.Header, name)
			}
		}
	}
	r.URL, r.Referer, r.Cookies = hop.URL, hop.Referer, nil
}

func becomesGet(method string, status int) bool {
	switch status {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return false
	case http.StatusMovedPermanently, http.StatusFound:
		return method == http.MethodPost
	}
	return method != http.MethodHead
}

// trusts reports whether to is from's own origin, or that origin with TLS.
func trusts(from, to string) bool {
	a, b := weburl.Origin(from), weburl.Origin(to)
	return a == b || a == "http://"+weburl.Host(from) && b == "https://"+weburl.Host(from)
}

// Redirected returns sent with one more hop, or why that hop cannot be taken.
func (n *Network) Redirected(sent *skitter.Request, redirect *skitter.Redirect) (*skitter.Request, *skitter.Refusal) {
	hop := *redirect
	var err error
	hop.URL, err = weburl.Parse(hop.URL)
	if err != nil {
		return nil, &skitter.Refusal{Fate: skitter.FateBadURL, Reason: "redirected to a bad URL: " + err.Error()}
	}
	if scheme := weburl.Scheme(hop.URL); scheme != "http" && scheme != "https" {
		return nil, &skitter.Refusal{Fate: skitter.FateScheme, Reason: "redirected to a " + scheme + ": URL"}
	}
	next := *sent
	next.Redirects = append(slices.Clip(sent.Redirects), hop)
	if refusal := n.Filter(NextAttempt(&next)); refusal != nil {
		return nil, &skitter.Refusal{Fate: refusal.Fate, Reason: "redirected to " + weburl.Redacted(hop.URL) + ": " + refusal.Reason}
	}
	return &next, nil
}
