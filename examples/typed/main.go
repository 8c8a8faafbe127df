// Typed crawls a shop into structs, and ranges over them.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/examples/internal/bookshop"
)

type Books struct {
	Base string `arg:"base"`
}

type Book struct {
	SKU   string   `json:"sku" css:"p.sku" skitter:"key,required"`
	Price float64  `json:"price" css:"p.price"`
	Tags  []string `json:"tags" css:"ul.tags li"`
}

func (*Books) Name() string { return "books" }

func (s *Books) Start(c *skitter.Start) error { return c.Visit(s.Base+"/list/1", s.List) }

func (s *Books) List(p *skitter.Page) error {
	p.Follow(p.CSS("div.pager a"), s.List)
	p.Follow(p.CSS("li.product a"), s.Detail)
	return nil
}

func (s *Books) Detail(p *skitter.Page) error {
	var b Book
	if err := p.Scan(&b); err != nil {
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

	for book, err := range crawl.Items[Book](ctx, &Books{Base: shop.URL}) {
		if err != nil {
			return err
		}
		fmt.Println(book.SKU, book.Price, book.Tags)
	}
	return nil
}
