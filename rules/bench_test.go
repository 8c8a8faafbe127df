package rules_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/app/demo"
	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/rules"
	"github.com/skitter/skitter/skittertest"
)

func demoRules(b *testing.B) *rules.File {
	file, err := rules.Load(filepath.Join(testenv.Root(), "internal", "app", "demo", "shop.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	return file
}

// BenchmarkPage covers all between a response and its encoded items.
func BenchmarkPage(b *testing.B) { benchmarkPages(b, demoRules(b).Spider()) }

// BenchmarkScript has the same work done by plain rules and by callbacks.
func BenchmarkScript(b *testing.B) {
	for name, text := range map[string]string{"rules": `
pages:
  listing: {follow: [nav.pages a, {css: li.product a, to: product}]}
  product: {fields: {name: h1, sku: p.sku, price: .price, tags: {css: ul.tags li, all: true}}}
`, "callbacks": `
script: |
  def listing(page):
      page.follow_all(css="nav.pages a")
      for href in page.css("li.product a::attr(href)").getall():
          page.follow(href, to="product")
  def product(page):
      page.emit({
          "name": page.css("h1::text").get(), "sku": page.css("p.sku::text").get(),
          "price": page.css(".price::text").get(), "tags": page.css("ul.tags li::text").getall(),
      })
pages: {listing: {call: listing}, product: {call: product}}
`} {
		file, err := rules.Parse("shop.yaml", []byte("name: shop\nstart_urls: [http://shop.test/]"+text))
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) { benchmarkPages(b, file.Spider()) })
	}
}

func benchmarkPages(b *testing.B, spider skitter.Spider) {
	binding, crawler := skitter.Bind(spider), skittertest.New(spider).Crawler()
	for kind, url := range map[string]string{"listing": "http://shop.test/", "product": "http://shop.test/product/1"} {
		served := httptest.NewRecorder()
		demo.Handler(100).ServeHTTP(served, httptest.NewRequest(http.MethodGet, url, nil))
		b.Run(kind, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				resp := &skitter.Response{URL: url, Header: served.Header(), Body: served.Body.Bytes(), Request: &skitter.Request{CallbackName: kind}}
				page, err := binding.Call(b.Context(), crawler, resp, nil)
				if err != nil || len(page.Output().Items)+len(page.Output().Requests) == 0 {
					b.Fatal("the page yielded nothing: ", err)
				}
				for _, item := range page.Output().Items {
					if _, err := item.(*skitter.Record).MarshalJSON(); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

// BenchmarkSpider is what each of many spiders of one file costs.
func BenchmarkSpider(b *testing.B) {
	file := demoRules(b)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := file.Spider().(skitter.ArgumentSetter).SetArguments(nil); err != nil {
			b.Fatal(err)
		}
	}
}
