package product

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/schema"
)

// declared is what a page says of its product in schema.org and Open Graph.
type declared struct {
	isProduct             bool
	thing                 *schema.Thing // or nil
	offers                []*schema.Thing
	name, image, currency string
	prices                []string // the most trusted first
	misprints             []string // what the prices would be if they are in cents, or have three decimals
	availability          string
}

// maxOffers is the most offers and variants of a product that are read.
const maxOffers = 500

func (p *page) declared(data *schema.Data) declared {
	said := declared{thing: p.mainProduct(data)}
	said.name = strings.Join(strings.Fields(said.thing.Text("name")), " ")
	if said.thing != nil {
		said.offers = p.offersOf(said.thing, data)
	} else if offers := data.OfType("Offer"); len(offers) == 1 {
		said.offers = offers
	}
	for _, image := range said.thing.Get("image") {
		said.image = cmp.Or(said.image, image.Text(), image.Thing.Text("url"), image.Thing.Text("contentUrl"))
	}
	for _, offer := range said.offers {
		for _, from := range append([]*schema.Thing{offer}, things(offer, "priceSpecification")...) {
			if kind := from.Text("priceType"); !strings.Contains(kind, "ListPrice") && !strings.Contains(kind, "Strikethrough") {
				said.currency = cmp.Or(said.currency, from.Text("priceCurrency"))
				said.addPrice(p.hints, cmp.Or(from.Text("price"), from.Text("lowPrice")))
			}
		}
		if said.availability != InStock { // one variant in stock is enough
			said.availability = cmp.Or(readAvailability(offer.Text("availability")), said.availability)
		}
	}
	for _, name := range []string{"product:sale_price", "product:price", "og:price"} {
		said.currency = cmp.Or(said.currency, p.meta[name+":currency"])
		said.addPrice(p.hints, p.meta[name+":amount"])
	}
	said.availability = cmp.Or(said.availability, readAvailability(cmp.Or(p.meta["product:availability"], p.meta["og:availability"])))
	kind := strings.ToLower(p.meta["og:type"])
	said.isProduct = said.thing != nil || said.prices != nil || strings.HasSuffix(kind, "product") || kind == "product.item"
	return said
}

// addPrice drops a price of 0, which shops write for "on request".
func (d *declared) addPrice(hints convert.Hints, text string) {
	// The standards ask for a decimal point, but many sites write the price as they show it.
	amount, err := hints.Price(text+" "+d.currency, "")
	if err != nil {
		amount, err = hints.Price(text, "1,234.56")
	}
	if err == nil && strings.Trim(amount, "0.") != "" && amount[0] != '-' {
		d.prices = append(d.prices, amount)
		d.misprints = append(d.misprints, text)
		if cents := len(amount) - 2; cents > 0 && !strings.Contains(amount, ".") {
			d.misprints = append(d.misprints, amount[:cents]+"."+amount[cents:])
		}
	}
}

// mainProduct returns the product that the page is about, and not one that it only lists.
func (p *page) mainProduct(data *schema.Data) (main *schema.Thing) {
	titles := p.meta["og:title"] + " " + p.headTitle
	for _, at := range p.pieces {
		if at.heading != 0 && len(titles) < 2000 {
			titles += " " + at.text
		}
	}
	products := data.OfType("Product")
	for _, other := range data.Roots { // a book or a program may be on offer without being called a product
		if len(products) == 0 && other.Get("offers") != nil && (other.Is("Book") || other.Is("SoftwareApplication")) {
			products = append(products, other)
		}
	}
	words, best := wordSet(titles), 0.0
	for _, product := range products[:min(len(products), maxOffers)] {
		name := product.Text("name")
		score := overlap(name[:min(len(name), 1000)], words)
		switch {
		case len(products) == 1 && (score > 0 || name == "" || len(words) == 0 || product.Syntax == schema.JSONLD):
			return product
		case score < 0.6:
			continue
		case product.Get("offers") != nil || product.Get("hasVariant") != nil:
			score += 0.3
		}
		if score > best {
			main, best = product, score
		}
	}
	return main
}

// offersOf returns the offers of a product and its variants, or only those of the variant that the URL names.
func (p *page) offersOf(product *schema.Thing, data *schema.Data) []*schema.Thing {
	sellers := append([]*schema.Thing{product}, things(product, "hasVariant")...)
	if twin := product.Twin(); twin != nil {
		sellers = append(sellers, twin)
	}
	name := product.Text("name")
	for _, other := range data.Roots { // some list each size as a product of its own
		if other != product && name != "" && other.Is("Product") && other.Text("name") == name {
			sellers = append(sellers, other)
		}
	}
	var offers []*schema.Thing
	for _, seller := range sellers {
		for _, offer := range things(seller, "offers") {
			if len(offers) < maxOffers {
				offers = append(append(offers, offer), things(offer, "offers")...)
			}
		}
	}
	named := slices.DeleteFunc(slices.Clone(offers), func(offer *schema.Thing) bool {
		_, query, _ := strings.Cut(offer.Text("url"), "?")
		return query == "" || !strings.Contains("&"+p.url.RawQuery+"&", "&"+query+"&")
	})
	if len(named) > 0 {
		return named
	}
	return append(offers, product) // some give the price to the product itself
}

func things(t *schema.Thing, property string) (found []*schema.Thing) {
	for _, value := range t.Get(property) {
		if value.Thing != nil && len(found) < maxOffers {
			found = append(found, value.Thing)
		}
	}
	return found
}

func readAvailability(text string) string {
	switch strings.Join(wordsOf(text[strings.LastIndexByte(text, '/')+1:]), "") {
	case "instock", "limitedavailability", "onlineonly", "instoreonly", "preorder", "presale", "backorder", "madetoorder", "availablefororder":
		return InStock
	case "outofstock", "soldout", "discontinued", "oos":
		return OutOfStock
	}
	return ""
}
