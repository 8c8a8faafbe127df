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
func BenchmarkPage(b *testing.B) {
	spider := demoRules(b).Spider()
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
