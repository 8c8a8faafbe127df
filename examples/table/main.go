// Table runs one rule file for several sources, each a row with its own address
// and selector.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"

	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/examples/internal/bookshop"
	"github.com/skitter/skitter/rules"
)

//go:embed texts.yaml
var texts []byte

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	shop := bookshop.Open()
	defer shop.Close()

	file, err := rules.Parse("texts.yaml", texts)
	if err != nil {
		return err
	}
	table := file.Table("sources", []rules.Row{
		{Cells: map[string]string{"source": "titles", "url": shop.URL + "/book/1"}},
		{Cells: map[string]string{"source": "tags", "url": shop.URL + "/book/1", "each": "ul.tags li"}},
	})
	c, err := crawl.New(table, crawl.Overwrite("-:jsonl"))
	if err != nil {
		return err
	}
	result, err := c.Run(ctx)
	if result != nil {
		for _, row := range table.Results(c, result.Finished) {
			fmt.Printf("%s gave %d\n", row.Source, row.Items)
		}
	}
	return err
}
