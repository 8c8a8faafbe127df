// Api builds each item from a page and a call to the site's API.
package main

import (
	"context"
	"log"
	"net/url"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/examples/internal/bookshop"
)

type Stock struct {
	Base string `arg:"base"`
}

type Book struct {
	SKU   string `json:"sku" css:"p.sku" skitter:"key,required"`
	Title string `json:"title" css:"h1"`
	Level Level  `json:"stock" skitter:"-"`
}

type Level struct {
	Count int `json:"count" jsonpath:"$.warehouse.count" skitter:"required"`
}

func (*Stock) Name() string { return "stock" }

func (s *Stock) Start(c *skitter.Start) error { return c.Visit(s.Base+"/list/1", s.List) }

func (s *Stock) List(p *skitter.Page) error {
	p.Follow(p.CSS("div.pager a"), s.List)
	p.Follow(p.CSS("li.product a"), s.Detail)
	return nil
}

// Detail commits nothing unless both answers came, so no item is ever half filled.
func (s *Stock) Detail(p *skitter.Page) error {
	var b Book
	if err := p.Scan(&b); err != nil {
		return err
	}
	answer, err := p.Fetch(&skitter.Request{URL: "/api/stock/" + url.PathEscape(b.SKU)})
	if err != nil {
		return err
	}
	if err := answer.Scan(&b.Level); err != nil {
		return err
	}
	p.Emit(b)
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	shop := bookshop.Open()
	defer shop.Close()

	_, err := crawl.Run(ctx, &Stock{Base: shop.URL}, crawl.Overwrite("-:jsonl"))
	return err
}
