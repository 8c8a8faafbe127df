// Package product finds what a product's page sells, on any site and with no
// selectors. It reads only the page that it is given, in time linear in its size.
//
// Structured data is believed where the page does not contradict it, and the page
// is read where there is none. What belongs to other products, to the basket or to
// an earlier price is told apart by its markup and its distance from the title.
// A value that has too little to speak for it is left out.
package product

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/skitter/skitter/internal/extract/schema"
	"github.com/skitter/skitter/selector"
)

// The values of Availability.
const (
	InStock    = "InStock" // it can be ordered, if only in advance
	OutOfStock = "OutOfStock"
)

// Product is what a page sells. A field is "" where the page does not say, and
// all are on a page that is no product's.
type Product struct {
	Name         string
	Price        string // what a buyer pays, as a JSON number
	Currency     string // its ISO 4217 code
	SKU          string
	Brand        string
	GTIN         string
	Image        string // an absolute URL
	Availability string
}

// Find reads the page at root, which came from pageURL. Resolve makes its links absolute.
func Find(root selector.Selection, pageURL string, resolve func(href string) (string, error)) Product {
	node, ok := root.Node()
	address, err := url.Parse(pageURL)
	if !ok || err != nil {
		return Product{}
	}
	p := readPage(node, address)
	said := p.declared(schema.Read(root, resolve))
	p.findTitle(said.name)

	price := p.choosePrice(said)
	availability := p.availability(said)
	sku, isLabelled := p.sku(said)
	hasOwnPrice := price.amount != "" && !price.isListed
	isOnSale := hasOwnPrice && (availability != "" || price.isMarked && price.score >= sureScore/2) || isLabelled && (price.amount != "" || availability != "")
	if !said.isProduct && (p.title < 0 || !isOnSale) {
		return Product{}
	}
	found := Product{
		Name:         cmp.Or(said.name, p.titleText, p.meta["og:title"]),
		Price:        price.amount,
		SKU:          sku,
		Brand:        cmp.Or(said.thing.Text("brand"), said.thing.Text("manufacturer"), p.meta["product:brand"], p.meta["og:brand"], p.labelled(brandLabel, isName)),
		GTIN:         p.gtin(said),
		Availability: availability,
	}
	found.Currency, _ = p.hints.Currency(cmp.Or(price.currency, said.currency, price.text))
	if image := strings.TrimSpace(cmp.Or(said.image, p.meta["og:image"], p.meta["twitter:image"], p.image())); image != "" {
		found.Image, _ = resolve(image)
	}
	return found
}
