package rules

import (
	"cmp"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/web/weburl"
)

// secondURL finds a list that lacks its dashes or brackets, which YAML joins with spaces.
var secondURL = regexp.MustCompile(`\S\s+-?https?://`)

func (c *compiler) start(n *node) start {
	o := c.shorthand(n, requestShape, "url")
	s := start{to: c.destination(o["to"], c.firstPage())}
	if o["for_each"] != nil {
		s.request, s.each = c.startForEach(n, o)
	} else {
		s.request = c.request(n, o)
	}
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
	r, _ := d.fill(c.url(n, o["url"], c.inRequestURL), gapValues{}) // a bad header is refused already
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
	return c.absolute(n, text)
}

// absolute checks the text of n as a URL.
func (c *compiler) absolute(n *node, text string) string {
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

func (c *compiler) draft(o object) *draft {
	d := &draft{}
	if method, ok := c.text(o["method"]); ok {
		if d.method = strings.ToUpper(method); !httpguts.ValidHeaderFieldName(method) {
			c.refuse(o["method"], "%q is not a method; give one word, such as POST", method)
		}
	}
	c.addHeaders(d, o["headers"])
	switch key, body := c.oneOf(o, "form", "body"), o["body"]; {
	case key == "":
		return d
	case key == "form":
		d.hasForm = true
		for name, n := range c.formValues(o["form"], c.sealed(percented)) {
			d.form = append(d.form, param{name, c.draftValue(d, n, percented)})
		}
	case body.Kind == yamltree.Scalar:
		if d.text = c.draftValue(d, body, verbatim); len(d.text) > 1 && d.text.gaps(body) != nil {
			c.refuse(body, "a field cannot be escaped inside a body that is text; write the body as a map, which is sent as JSON, or use form")
		}
	default:
		d.json = c.literalOf(body, c.sealed(inJSON), func(n *node) any { return c.draftValue(d, n, inJSON) })
	}
	d.method = cmp.Or(d.method, http.MethodPost)
	return d
}

// draftValue reads a value of d that is about to be escaped by e, and notes its gaps.
func (c *compiler) draftValue(d *draft, n *node, e escaping) template {
	t, _ := c.template(n, c.sealer(e))
	d.gaps = append(d.gaps, t.gaps(n)...)
	return t
}

func (c *compiler) addHeaders(d *draft, n *node) {
	for _, pair := range c.pairs(n, "headers") {
		if !httpguts.ValidHeaderFieldName(pair.Key.Text) {
			c.refuse(pair.Key, "%q is not a header's name", pair.Key.Text)
		}
		value := c.draftValue(d, pair.Value, verbatim)
		if written := strings.TrimSpace(value.text(gapValues{})); !httpguts.ValidHeaderFieldValue(c.secrets.reveal(written)) {
			c.refuse(pair.Value, "a header's value must be one line")
		}
		d.headers = append(d.headers, param{pair.Key.Text, value})
	}
}

// formValues yields a name for each value in its list, and nil for no value.
func (c *compiler) formValues(n *node, text func(*node) (string, bool)) iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for _, pair := range c.pairs(n, "form") {
			name, _ := text(pair.Key)
			if pair.Value.Kind == yamltree.Null && pair.Value.Cut != "" {
				c.refuse(pair.Value, "YAML reads this value as a comment, since it begins with #; put quotes around it")
			} else if pair.Value.Kind == yamltree.Null && !yield(name, nil) {
				return
			}
			for _, member := range members(pair.Value) {
				if !yield(name, member) {
					return
				}
			}
		}
	}
}

func (c *compiler) sitemap(n *node) sitemap {
	o := c.shorthand(n, sitemapShape, "url")
	return sitemap{
		request: c.request(n, o), callback: "sitemap:" + strconv.Itoa(len(c.sitemaps)+1),
		filter: c.linkFilter(o), to: c.destination(o["to"], c.firstPage()),
	}
}
