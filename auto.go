package skitter

import (
	"encoding/json"

	"github.com/skitter/skitter/internal/extract/auto"
	"github.com/skitter/skitter/internal/extract/markdown"
	"github.com/skitter/skitter/selector"
)

// An Article is the main content of a page. A field is "" where the page does not say.
type Article struct {
	Title     string `json:"title,omitempty"`
	Author    string `json:"author,omitempty"`    // several are parted by commas
	Published string `json:"published,omitempty"` // ISO 8601, as exact as the page gives it
	Language  string `json:"language,omitempty"`  // as the page declares it: "en", "pt-BR"
	Text      string `json:"text,omitempty"`      // without the title
	Markdown  string `json:"markdown,omitempty"`  // with the title, and with pictures
}

// A Product is what a page sells. A field is "" where the page does not say.
type Product struct {
	Name         string      `json:"name,omitempty"`
	Price        json.Number `json:"price,omitempty"`    // what a buyer pays
	Currency     string      `json:"currency,omitempty"` // its ISO 4217 code
	SKU          string      `json:"sku,omitempty"`
	Brand        string      `json:"brand,omitempty"`
	GTIN         string      `json:"gtin,omitempty"`
	Image        string      `json:"image,omitempty"`        // a URL
	Availability string      `json:"availability,omitempty"` // "InStock" or "OutOfStock"
}

// Article finds the page's main content with no selectors, be it news, a manual, a forum
// or a listing. It reports false for a page that has no text, or is not HTML.
// To work out only some fields, use [Response.Scan] with tags such as auto:"article.text".
func (r *Response) Article() (Article, bool) {
	page := r.read().auto()
	if !page.Has(auto.Article) {
		r.miss()
		return Article{}, false
	}
	return Article{page.Title(), page.Author(), page.Published(), page.Language(), page.Text(), page.Markdown()}, true
}

// Product finds what the page sells with no selectors. It reports false for a page that is no product's.
func (r *Response) Product() (Product, bool) {
	page := r.read().auto()
	p := page.Product()
	return Product{p.Name, json.Number(p.Price), p.Currency, p.SKU, p.Brand, p.GTIN, p.Image, p.Availability}, page.Has(auto.Product)
}

// NextPage returns the URL of the page after this one in a list, or "" if it links to none.
func (r *Response) NextPage() string { return r.read().auto().Next() }

// Markdown returns the first of matches as Markdown, with links and images made
// absolute. A string, such as one in JSON, is read as HTML.
func (r *Response) Markdown(matches selector.Selection) string {
	return markdown.Of(matches, r.Resolve)
}
