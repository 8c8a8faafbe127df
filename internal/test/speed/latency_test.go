package speed

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/testenv"
)

// everyPage follows each link, and makes an item of each page.
func everyPage(start string) string {
	return fmt.Sprintf("name: all\nstart_urls: [%s]\npages:\n  page:\n    follow: [{css: a}]\n    fields: {title: h1}\n", start)
}

// serveChain serves pages that each link to the next, and tells when each is asked for.
func serveChain(b *testing.B, pages int) (start string, asked chan time.Time) {
	asked = make(chan time.Time, pages+1) // and robots.txt
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- time.Now()
		if n, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			fmt.Fprintf(w, `<html><h1>Page %d</h1><a href="/%d">next</a>`, n, min(n+1, pages))
		}
	}))
	b.Cleanup(site.Close)
	return site.URL + "/1", asked
}

// BenchmarkChain shows that a page does not wait for its parent's commit to reach the disk.
func BenchmarkChain(b *testing.B) {
	const pages = 5000
	start, asked := serveChain(b, pages)
	for b.Loop() {
		crawl(b, testenv.Binary(b), everyPage(start), pages, "runspider", "spider.yaml")
		first, last := <-asked, time.Time{}
		for range pages {
			last = <-asked
		}
		b.ReportMetric(float64(last.Sub(first).Microseconds())/pages, "µs/hop")
	}
}

// BenchmarkStart reports the median time from starting the command to its first request.
func BenchmarkStart(b *testing.B) {
	binary := testenv.Binary(b)
	start, asked := serveChain(b, 1)
	var waits []time.Duration
	for b.Loop() {
		began := time.Now()
		crawl(b, binary, everyPage(start), 1, "runspider", "spider.yaml")
		waits = append(waits, (<-asked).Sub(began))
		<-asked
	}
	slices.Sort(waits)
	b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "ms-to-request")
}
