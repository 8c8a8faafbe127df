package middleware_test

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skitter/skitter"
)

// BenchmarkBesideStalledHosts reports the time that a host with a latency of 20 ms
// takes beside hosts that never answer, as a multiple of its time alone.
func BenchmarkBesideStalledHosts(b *testing.B) {
	for _, c := range []struct {
		stalled  int
		settings []string
	}{{5, nil}, {50, nil}, {500, nil}, {500, []string{"CONCURRENT_REQUESTS=1024"}}} {
		b.Run(fmt.Sprint(c.stalled, c.settings), func(b *testing.B) {
			var alone, beside time.Duration
			for b.Loop() {
				alone += timeQuickHost(b, 0, c.settings)
				beside += timeQuickHost(b, c.stalled, c.settings)
			}
			b.ReportMetric(beside.Seconds()/alone.Seconds(), "x-alone")
		})
	}
}

func timeQuickHost(b *testing.B, stalledHosts int, settings []string) time.Duration {
	const pages = 800
	release := make(chan struct{})
	var once sync.Once
	finish := func() { once.Do(func() { close(release) }) }
	answer := func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Host != "quick.test":
			<-release
		case r.URL.Path == "/":
			ok(links(numbered("/%d", pages)...))(w, r)
		default:
			time.Sleep(20 * time.Millisecond)
		}
	}
	var urls []string
	for host := range stalledHosts {
		urls = append(urls, numbered(fmt.Sprintf("http://stalled%d.test/%%d", host), 1+500/stalledHosts)...)
	}
	sp := visiting(append(urls, "http://quick.test/")...)
	var done atomic.Int32
	var took time.Duration
	began := time.Now()
	sp.then = func(p *skitter.Page) error {
		if strings.HasPrefix(p.URL, "http://quick.") && done.Add(1) == pages+1 {
			took = time.Since(began)
			finish()
		}
		return nil
	}
	defer time.AfterFunc(15*time.Second, finish).Stop() // if it starves, report that rather than hang
	run(b, sp, append(settings, "HTTPPROXY_URL="+serve(b, routes{"/robots.txt": answer, "*": answer}).URL)...)
	return took
}

// BenchmarkTenThousandHosts reports peaks that include the server's half of each
// connection, since it runs in this process.
func BenchmarkTenThousandHosts(b *testing.B) {
	const hosts = 10_000
	rules := "User-agent: *\n" + strings.Join(numbered("Disallow: /private/section-%d/\n", 40), "")
	s := serve(b, routes{"/robots.txt": ok(rules), "/": ok(links("/a")), "/a": ok("")})
	for b.Loop() {
		sp := visiting(numbered("http://host%d.test/", hosts)...)
		var pages, files, heap int
		sp.then = func(*skitter.Page) error {
			sp.mu.Lock()
			defer sp.mu.Unlock()
			pages++
			if pages%1000 == 0 {
				s.mu.Lock()
				s.hits, sp.pages = nil, nil
				s.mu.Unlock()
				open, _ := os.ReadDir("/dev/fd")
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				files, heap = max(files, len(open)), max(heap, int(memory.HeapAlloc>>20))
			}
			return nil
		}
		run(b, sp, "HTTPPROXY_URL="+s.URL).wantFates(fmt.Sprint("done=", 2*hosts)).wantStats(fmt.Sprint("robotstxt/request_count=", hosts))
		b.ReportMetric(float64(files), "open-files")
		b.ReportMetric(float64(heap), "live-MiB")
	}
}
