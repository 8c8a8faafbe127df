package rules

import (
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/weburl"
	"github.com/skitter/skitter/internal/yamltree"
)

const formType = "application/x-www-form-urlencoded"

// secondURL finds a list that lacks its dashes or brackets, which YAML joins with spaces.
var secondURL = regexp.MustCompile(`\S\s+-?https?://`)

// A request is as the file wrote it, with nothing that a middleware adds.
type request struct {
	URL    string      `json:"url"`
	Method string      `json:"method,omitempty"`
	Header http.Header `json:"header,omitempty"`
	Body   []byte      `json:"body,omitempty"`
	// SecretsFor is the URL's origin, if the request has tokens for secrets.
	SecretsFor string `json:"secrets_for,omitempty"`
}

// build returns r as a request for a page of the kind to.
func (r request) build(to *page, bag baggage) *skitter.Request {
	built := &skitter.Request{URL: r.URL, Method: r.Method, Header: r.Header, Body: r.Body}
	to.receive(built)
	if bag.Asked = nil; to.next != nil && (r.Method != "" || r.Header != nil) {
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
	if s.to != nil && s.to.next != nil && s.to.next.inBody && o["form"] == nil && o["body"] == nil {
		c.refuse(n, "the page kind %s has next with in: body, so this request needs a form or a body", s.to.name)
	}
	return s
}

func (c *compiler) request(n *node, o object) request {
	c.checkHostIsPublic(o["url"])
	r := request{URL: c.url(n, o["url"], c.inRequestURL), Header: c.headers(o["headers"])}
	if method, ok := c.text(o["method"]); ok {
		if r.Method = strings.ToUpper(method); !httpguts.ValidHeaderFieldName(method) {
			c.refuse(o["method"], "%q is not a method; give one word, such as POST", method)
		}
	}
	c.addPayload(&r, o)
	if r.hasTokens() {
		r.SecretsFor = weburl.Origin(r.URL)
	}
	return r
}

// addPayload gives r its form or body, which makes it a POST unless it has a method.
func (c *compiler) addPayload(r *request, o object) {
	contentType := ""
	switch key := c.oneOf(o, "form", "body"); {
	case key == "":
		return
	case key == "form" && r.Method == http.MethodGet:
		r.URL = withQuery(r.URL, func(query string) string { return strings.TrimPrefix(query+"&"+c.form(o["form"]), "&") })
		return
	case key == "form":
		r.Body, contentType = []byte(c.form(o["form"])), formType
	case o["body"].Kind == yamltree.Scalar:
		text, _ := c.sealed(verbatim)(o["body"])
		r.Body = []byte(text)
	default:
		r.Body, contentType = encodeJSON(c.literal(o["body"], c.sealed(inJSON))), "application/json"
	}
	if r.Method == "" {
		r.Method = http.MethodPost
	}
	if contentType != "" && r.Header.Get("Content-Type") == "" {
		if r.Header == nil {
			r.Header = http.Header{}
		}
		r.Header.Set("Content-Type", contentType)
	}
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

func (c *compiler) headers(n *node) (header http.Header) {
	for _, pair := range c.pairs(n, "headers") {
		if !httpguts.ValidHeaderFieldName(pair.Key.Text) {
			c.refuse(pair.Key, "%q is not a header's name", pair.Key.Text)
		}
		value, _ := c.sealed(verbatim)(pair.Value)
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldValue(c.secrets.reveal(value)) {
			c.refuse(pair.Value, "a header's value must be one line")
		}
		if header == nil {
			header = http.Header{}
		}
		header.Add(pair.Key.Text, value)
	}
	return header
}

// form encodes a map in the order in which it was written.
func (c *compiler) form(n *node) string {
	var params []string
	for name, value := range c.formValues(n, c.sealed(percented)) {
		params = append(params, escapeQuery(name)+"="+escapeQuery(value))
	}
	return strings.Join(params, "&")
}

// formValues yields a name for each value in its list, and "" for no value.
func (c *compiler) formValues(n *node, text func(*node) (string, bool)) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, pair := range c.pairs(n, "form") {
			name, _ := text(pair.Key)
			if pair.Value.Kind == yamltree.Null && pair.Value.Cut != "" {
				c.refuse(pair.Value, "YAML reads this value as a comment, since it begins with #; put quotes around it")
			} else if pair.Value.Kind == yamltree.Null && !yield(name, "") {
				return
			}
			for _, member := range members(pair.Value) {
				if value, _ := text(member); !yield(name, value) {
					return
				}
			}
		}
	}
}
