package rules_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/rules"
)

func Example() {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<li><b>Lamp</b> <i>$19.90</i><li><b>Desk</b> <i>$1,250</i>`)
	}))
	defer shop.Close()

	file, err := rules.Parse("shop.yaml", []byte(`
name: shop
args:
  base: {required: true}
start_urls: ["${base}/"]
pages:
  list:
    each: li
    fields:
      name: b
      price: {css: i, type: decimal}
`))
	if err == nil {
		_, err = crawl.Run(context.Background(), file.Spider(),
			crawl.Args(map[string]string{"base": shop.URL}), crawl.Overwrite("-:jsonl"), crawl.LogTo(io.Discard))
	}
	if err != nil {
		log.Print(err)
	}
	// Output:
	// {"name":"Lamp","price":19.90}
	// {"name":"Desk","price":1250}
}
