package rules

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/web/weburl"
)

// A request is as the file wrote it, with nothing that a middleware adds.
type request struct {
	URL    string      `json:"url"`
	Method string      `json:"method,omitempty"`
	Header http.Header `json:"header,omitempty"`
	Body   []byte      `json:"body,omitempty"`
	// DontCache is for requests that only their headers tell apart, as no cache does.
	DontCache bool `json:"dont_cache,omitempty"`
	// SecretsFor is the URL's origin, if the request has tokens for secrets.
	SecretsFor string `json:"secrets_for,omitempty"`
}

func (r *request) addHeader(name, value string) {
	if r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header.Add(name, value)
}

// build returns r as a request for a page of the kind to.
func (r request) build(to *page, bag requestData) *skitter.Request {
	built := &skitter.Request{URL: r.URL, Method: r.Method, Header: r.Header, Body: r.Body}
	built.DontCache = r.DontCache
	to.receive(built)
	bag.Asked = nil
	if (to.next != nil || to.renewsTokens()) && (r.Method != "" || r.Header != nil) {
		bag.Asked = &r
	}
	if to.next.followsLinks() && !to.renewsTokens() {
		r.Body = nil // only the headers are used again, and a postback's body is large
	}
	built.FilterScope = bag.Scope
	if to.sendsData && bag.Data != nil {
		built.FilterScope = digestOf(bag.Data)
	}
	// Many items may need the same page, and none may be lost with it. Each walks a list
	// by itself, with a seen set of its own.
	if bag.Item != nil {
		built.ErrbackName, built.DontFilter = thenErrback, !to.hasLaterPages()
		if to.hasLaterPages() {
			built.FilterScope = rand.Text()
		}
	}
	bag.SecretsFor = r.SecretsFor
	bag.load(built)
	return built
}

// buildLater is build for a later page of the list that p is on.
func (r request) buildLater(p *skitter.Page, to *page, bag requestData) *skitter.Request {
	bag.Paged, bag.Source = true, nil
	built := r.build(to, bag)
	if bag.Item != nil {
		built.FilterScope = cmp.Or(p.Request.FilterScope, built.FilterScope)
	}
	return built
}

func digestOf(value any) string {
	sum := sha256.Sum256(field.JSON(value))
	return hex.EncodeToString(sum[:12])
}

// A start is one of start_urls.
type start struct {
	request
	each *forEach // or nil
	to   *page
}

// withQuery returns url with its query changed, and without its fragment.
func withQuery(url string, change func(query string) string) string {
	start, query, _ := strings.Cut(weburl.WithoutFragment(url), "?")
	return start + "?" + change(query)
}
