package autocrawl

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/auto"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

// A document is what one page gives.
type document struct {
	url     string
	item    *skitter.Record
	content string // what has to be equal for two pages to be copies
}

func (s *Spider) read(page *skitter.Response) (document, bool) {
	found, object := auto.OfBody(page.Body, page.HTML, page.URL, page.Header, page.Resolve), auto.Article
	if s.Product {
		object = auto.Product
	}
	if !found.Has(object) {
		return document{}, false
	}
	doc := document{url: weburl.WithoutCredentials(weburl.WithoutFragment(page.URL)), item: &skitter.Record{Type: object}}
	doc.item.Set("url", doc.url)
	for name, value := range found.Object(object) {
		doc.item.Set(name, value)
	}
	if s.Product {
		doc.content = fmt.Sprintf("%q", found.Product())
	} else {
		doc.content = found.Title() + "\n" + found.Text()
	}
	return doc, true
}

// emitOnce gives the page's item, under the URL of its original if it is a copy.
// The job then keeps one item for that URL, whichever page gave it first.
func (s *Spider) emitOnce(p *skitter.Page, within scope) {
	doc, ok := s.read(p.Response)
	if !ok {
		p.Crawler().Stats().Inc("extract/no_content", 1)
		return
	}
	if url := canonicalOf(p.Response); url != doc.url && within.has(url) {
		// Sites also name their home page on every page, and a list's first page on its later ones.
		if original, ok := s.fetch(p, url); ok && isMostlyIn(doc.content, original.content) {
			doc = original
		}
	}
	sum := sha256.Sum256([]byte(doc.content))
	key := fmt.Sprintf("content/%x", sum[:16])
	// An earlier run's choice is kept while it holds, or copies would take turns at being new and gone.
	var earlier string
	if _, err := p.State.Get(key, &earlier); err == nil && earlier != "" && earlier != doc.url && !s.originals.has(key) {
		if original, ok := s.fetch(p, earlier); ok && original.content == doc.content {
			doc = original
		}
	}
	if !s.originals.claim(key, doc.url) {
		p.Crawler().Stats().Inc("extract/copies", 1)
		return
	}
	if earlier != doc.url {
		p.State.Set(key, doc.url)
	}
	p.Emit(doc.item)
}

// fetch reads another page now. One that fails, or must not be indexed, is no original.
func (s *Spider) fetch(p *skitter.Page, url string) (document, bool) {
	page, err := p.Fetch(&skitter.Request{URL: url, Render: p.Request.Render})
	if err != nil || forbids(page, "noindex") {
		return document{}, false
	}
	return s.read(page)
}

func canonicalOf(page *skitter.Response) string {
	href, ok := page.HTML().CSS(`link[rel~="canonical" i]`, selector.OnNoMatch(nil)).Attr("href")
	url, err := page.Resolve(href)
	if !ok || err != nil {
		return ""
	}
	return weburl.WithoutCredentials(weburl.WithoutFragment(url))
}

// isMostlyIn reports whether the lines of text that are also in other make up four fifths of it.
func isMostlyIn(text, other string) bool {
	lines := map[string]bool{}
	for line := range strings.SplitSeq(other, "\n") {
		lines[line] = true
	}
	shared, all := 0, 0
	for line := range strings.SplitSeq(text, "\n") {
		all += len(line)
		if lines[line] {
			shared += len(line)
		}
	}
	return shared*5 >= all*4
}

// originals has the first URL that this process saw with each content. The job's
// state cannot decide that, since two pages in progress do not see each other's writes.
type originals struct{ urls sync.Map }

func (o *originals) has(key string) bool {
	_, ok := o.urls.Load(key)
	return ok
}

// claim reports whether url is the original of that content.
func (o *originals) claim(key, url string) bool {
	first, _ := o.urls.LoadOrStore(key, url)
	return first == url
}
