package rules

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// secondURL finds a list that lacks its dashes or brackets, which YAML joins with spaces.
var secondURL = regexp.MustCompile(`\S\s+-?https?://`)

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
func (r request) build(to *page, bag baggage) *skitter.Request {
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

func (c *compiler) start(n *node) start {
	o := c.shorthand(n, requestShape, "url")
	s := start{c.request(n, o), c.destination(o["to"], c.firstPage())}
	c.checkHasBody(n, o["form"] != nil || o["body"] != nil, s.to)
	return s
}

// checkHasBody refuses a request that the `next` of its page could not vary.
func (c *compiler) checkHasBody(n *node, hasBody bool, to *page) {
	if to != nil && to.next != nil && to.next.inBody && !hasBody {
		c.refuse(n, "the page kind %s has next with in: body, so this request needs a form or a body", to.name)
	}
}

// request reads one that no item has a part in.
func (c *compiler) request(n *node, o object) request {
	c.checkHostIsPublic(o["url"])
	d := c.draft(o)
	c.refuseGaps(d.gaps)
	r, _ := d.fill(c.url(n, o["url"], c.inRequestURL), &skitter.Record{}) // a bad header is refused already
	if r.hasTokens() {
		r.SecretsFor = weburl.Origin(r.URL)
	}
	return r
}

// url reads the absolute URL n, which owner must have.
func (c *compiler) url(owner, n *node, value filler) string {
	if n == nil {
		c.refuse(owner, "this needs a url")
	}
	text, ok := c.fill(n, value)
	if !ok {
		return ""
	}
	url, err := weburl.Parse(text)
	switch {
	case secondURL.MatchString(text) && !strings.HasPrefix(text, "data:"):
		c.refuse(n, "this reads as one URL, but has several; write a list, with a dash and a space before each")
	case err != nil && strings.Contains(text, "://"):
		c.refuse(n, "%v", err)
	case err != nil || !slices.Contains([]string{"http", "https", "file", "data"}, weburl.Scheme(url)):
		c.refuse(n, "%.200q is not a URL that can be crawled; begin it with https:// or http://", weburl.Redacted(text))
	}
	return url
}

// withQuery returns url with its query changed, and without its fragment.
func withQuery(url string, change func(query string) string) string {
	start, query, _ := strings.Cut(weburl.WithoutFragment(url), "?")
	return start + "?" + change(query)
}
