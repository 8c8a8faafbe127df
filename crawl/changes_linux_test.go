package crawl_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// BenchmarkMillionChanges crawls a million keyed items twice, a tenth of them edited,
// and reports the peak resident memory of then writing the change feed.
func BenchmarkMillionChanges(b *testing.B) {
	const pages, perPage = 10_000, 100
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>") }))
	defer server.Close()
	spider := &script{base: server.URL, config: skitter.Config{Key: []string{"sku"}}}
	for page := range pages {
		spider.paths = append(spider.paths, fmt.Sprint("/", page))
	}
	type item struct {
		SKU   string `json:"sku"`
		Price int    `json:"price"`
		Text  string `json:"text"`
	}
	text := strings.Repeat("tea ", 50)
	spider.parse = func(p *skitter.Page) error {
		for i := range perPage {
			it := item{fmt.Sprint(p.URL[len(spider.base):], "-", i), 0, text}
			if i%10 == 0 {
				it.Price = p.Crawler().RunNumber()
			}
			p.Emit(it)
		}
		return nil
	}
	for b.Loop() {
		dir := b.TempDir()
		run := func(option crawl.Option) *crawl.Result {
			result, err := crawl.Run(b.Context(), spider, crawl.Set("JOBDIR", filepath.Join(dir, "job")), option)
			if err != nil {
				b.Fatal(err)
			}
			return result
		}
		run(crawl.Again())
		run(crawl.Again())
		debug.FreeOSMemory()
		if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600); err != nil { // resets the peak
			b.Fatal(err)
		}
		result := run(crawl.Set("CHANGES_FILE", filepath.Join(dir, "changes.jsonl")))
		if changed := result.Stats["changes/changed"]; changed != int64(pages*perPage/10) {
			b.Fatalf("%v items changed", changed)
		}
		status, _ := os.ReadFile("/proc/self/status")
		var peak float64
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(rest, &peak); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(peak/1024, "peak-MiB")
	}
}
