// Pipeline drops some items and changes the rest, by a setting of its own.
package main

import (
	"context"
	"log"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/examples/internal/bookshop"
	"github.com/skitter/skitter/settings"
)

var Tax = skitter.NewPipeline("tax", 300, newTax,
	settings.Definition{Name: "TAX_RATE", Default: 0.0, Help: "The share to add to each price."})

type tax struct{ rate float64 }

func newTax(c skitter.Crawler) (*tax, error) { return &tax{c.Settings().Float("TAX_RATE")}, nil }

func (t *tax) Process(_ *skitter.Page, item any) (any, error) {
	book, ok := item.(bookshop.Book)
	if !ok {
		return item, nil
	}
	if book.Price == 0 {
		return nil, &skitter.DropItem{Reason: "not for sale"}
	}
	book.Price *= 1 + t.rate
	return book, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	shop := bookshop.Open()
	defer shop.Close()

	spider := &bookshop.Spider{Label: "books", Base: shop.URL}
	_, err := crawl.Run(ctx, spider, crawl.Use(Tax), crawl.Set("TAX_RATE", 0.5), crawl.Overwrite("-:jsonl"))
	return err
}
