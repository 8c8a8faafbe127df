package rules

import (
	"net/http"
	"strings"

	"github.com/skitter/skitter"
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
	if bag.Asked = nil; (to.next != nil || to.renewsTokens()) && (r.Method != "" || r.Header != nil) {
		bag.Asked = &r
	}
	if bag.Item != nil {
		// Many items may need the same page, and none may be lost with it.
		built.DontFilter, built.ErrbackName = true, thenErrback
	}
	bag.SecretsFor = r.SecretsFor
	bag.load(built)
	return built
}

// A start is one of start_urls.
type start struct {
	request
	to *page
}

// withQuery returns url with its query changed, and without its fragment.
func withQuery(url string, change func(query string) string) string {
	start, query, _ := strings.Cut(weburl.WithoutFragment(url), "?")
	return start + "?" + change(query)
}
