// Package auto reads a page with no selectors: its article, its product, and the link to
// its next page. It reads only that page. It joins the packages that find those, so that
// each analysis of a page runs at most once, and only if something asks for it.
package auto

import (
	"encoding/json"
	"iter"
	"net/http"
	"strings"
	"sync"

	"github.com/skitter/skitter/internal/extract/article"
	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/nextpage"
	"github.com/skitter/skitter/internal/extract/product"
	"github.com/skitter/skitter/internal/extract/schema"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

// A Page gives what can be found in one page, and "" for what it lacks. It is safe for concurrent use.
type Page struct {
	Title, Author, Published, Language, Text, Markdown func() string

	Product func() product.Product
	Next    func() string
}

// New returns the Page for the HTML at root, which came from url with this header. Resolve makes its links absolute.
func New(root selector.Selection, url string, header http.Header, resolve func(href string) (string, error)) *Page {
	found := sync.OnceValue(func() *article.Article { return article.Find(root, url) })
	data := sync.OnceValue(func() *schema.Data { return schema.Read(root, resolve) })
	p := &Page{
		Title:    sync.OnceValue(func() string { return found().Title() }),
		Author:   sync.OnceValue(func() string { return found().Author(data()) }),
		Language: sync.OnceValue(func() string { return found().Language(header.Get("Content-Language")) }),
		Text:     sync.OnceValue(func() string { return found().Text() }),
		Markdown: sync.OnceValue(func() string { return found().Markdown(resolve) }),
		Product:  sync.OnceValue(func() product.Product { return product.Find(root, url, resolve) }),
		Next:     sync.OnceValue(func() string { return nextpage.Find(root, url, resolve) }),
	}
	p.Published = sync.OnceValue(func() string {
		now, _ := http.ParseTime(header.Get("Date")) // without one, "3 days ago" is no date
		return found().Published(data(), convert.Hints{Language: p.Language(), Host: weburl.Host(url), Now: now})
	})
	return p
}

// IsHTML reports whether a body is worth reading as a page: a PDF or JSON would give nonsense.
func IsHTML(header http.Header, body []byte) bool {
	return strings.Contains(strings.ToLower(header.Get("Content-Type")), "html") || strings.HasPrefix(http.DetectContentType(body), "text/html")
}

// OfBody is New for a response's body, which parse reads as HTML. One that is not HTML has nothing.
func OfBody(body []byte, parse func() selector.Selection, url string, header http.Header, resolve func(href string) (string, error)) *Page {
	if !IsHTML(header, body) {
		return Empty()
	}
	return New(parse(), url, header, resolve)
}

// Empty returns a Page that has nothing.
func Empty() *Page {
	return New(selector.ParseHTML(""), "", nil, func(href string) (string, error) { return href, nil })
}

// A Member is one of the values that a page can be asked for.
type Member struct {
	// Name is as a rule writes it: "article.title".
	Name string
	// Get returns a string or a json.Number, or nil if the page lacks the value.
	Get func(*Page) any
}

// Members has every value. Those of one object are in its order.
var Members = []Member{
	{"article.title", func(p *Page) any { return orNil(p.Title()) }},
	{"article.author", func(p *Page) any { return orNil(p.Author()) }},
	{"article.published", func(p *Page) any { return orNil(p.Published()) }},
	{"article.language", func(p *Page) any { return orNil(p.Language()) }},
	{"article.text", func(p *Page) any { return orNil(p.Text()) }},
	{"article.markdown", func(p *Page) any { return orNil(p.Markdown()) }},
	{"product.name", func(p *Page) any { return orNil(p.Product().Name) }},
	{"product.price", func(p *Page) any { return orNil(json.Number(p.Product().Price)) }},
	{"product.currency", func(p *Page) any { return orNil(p.Product().Currency) }},
	{"product.sku", func(p *Page) any { return orNil(p.Product().SKU) }},
	{"product.brand", func(p *Page) any { return orNil(p.Product().Brand) }},
	{"product.gtin", func(p *Page) any { return orNil(p.Product().GTIN) }},
	{"product.image", func(p *Page) any { return orNil(p.Product().Image) }},
	{"product.availability", func(p *Page) any { return orNil(p.Product().Availability) }},
	{"next", func(p *Page) any { return orNil(p.Next()) }},
}

func orNil[Text ~string](text Text) any {
	if text == "" {
		return nil
	}
	return text
}

// The objects that members make up.
const (
	Article = "article"
	Product = "product"
)

// Has reports whether the page has that object. An article needs a text.
func (p *Page) Has(object string) bool {
	if object == Article {
		return p.Text() != ""
	}
	return p.Product() != product.Product{}
}

// Object yields the name and value of each member of an object, such as "title" of "article".
func (p *Page) Object(object string) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, m := range Members {
			if name, ok := strings.CutPrefix(m.Name, object+"."); ok && !yield(name, m.Get(p)) {
				return
			}
		}
	}
}
