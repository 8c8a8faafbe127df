// Extension counts scraped and dropped items, if a setting switches it on.
package main

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/examples/internal/bookshop"
	"github.com/skitter/skitter/settings"
)

var Tally = skitter.NewExtension("tally", 500, newTally,
	settings.Definition{Name: "TALLY_ENABLED", Default: false, Help: "Print how many items were scraped and dropped."})

type tally struct{ scraped, dropped atomic.Int64 }

func newTally(c skitter.Crawler) (*tally, error) {
	if !c.Settings().Bool("TALLY_ENABLED") {
		return nil, skitter.ErrNotConfigured
	}
	t := &tally{}
	skitter.Connect(c.Signals(), func(skitter.ItemScraped) { t.scraped.Add(1) })
	skitter.Connect(c.Signals(), func(skitter.ItemDropped) { t.dropped.Add(1) })
	skitter.Connect(c.Signals(), func(closed skitter.SpiderClosed) {
		fmt.Printf("%s %s: %d scraped, %d dropped\n", c.Spider().Name(), closed.Reason, t.scraped.Load(), t.dropped.Load())
	})
	return t, nil
}

// forSale gives the extension something dropped to count.
type forSale struct{}

func (forSale) Process(_ *skitter.Page, item any) (any, error) {
	if item.(bookshop.Book).Price == 0 {
		return nil, &skitter.DropItem{Reason: "not for sale"}
	}
	return item, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	shop := bookshop.Open()
	defer shop.Close()

	components := crawl.Use(Tally, skitter.NewPipeline("forsale", 300, func(skitter.Crawler) (forSale, error) { return forSale{}, nil }))
	if _, err := crawl.Run(ctx, &bookshop.Spider{Label: "off", Base: shop.URL}, components); err != nil {
		return err
	}
	_, err := crawl.Run(ctx, &bookshop.Spider{Label: "on", Base: shop.URL}, components, crawl.Set("TALLY_ENABLED", true))
	return err
}
