package speed

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/testenv"
)

// A load is the time that the hosts spent on requests, from the first to the last.
type load struct {
	mu          sync.Mutex
	first, last time.Time
	busy        time.Duration
}

func (l *load) add(began time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last = time.Now(); l.first.IsZero() {
		l.first = began
	}
	l.busy += l.last.Sub(began)
}

// BenchmarkBroad crawls robots.txt and five pages of 5,000 hosts that each take 200 ms to
// answer. It reports the share of CONCURRENT_REQUESTS that the hosts saw, on average.
func BenchmarkBroad(b *testing.B) {
	const hosts, pages = 5000, 5
	var seen load
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer seen.add(time.Now())
		time.Sleep(200 * time.Millisecond)
		if r.URL.Path != "/robots.txt" {
			fmt.Fprint(w, `<html><h1>A page</h1><a href=/></a><a href=/a></a><a href=/b></a><a href=/c></a><a href=/d></a>`)
		}
	})}
	defer server.Close()
	var urls []string
	for n := range hosts {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.1.%d.%d:0", n/250, n%250+1))
		if err != nil {
			b.Fatal(err)
		}
		go server.Serve(listener) //nolint:errcheck // it ends when it is closed
		urls = append(urls, fmt.Sprintf(`"http://%s/"`, listener.Addr()))
	}
	for _, allowed := range []int{256, 1024} {
		b.Run(fmt.Sprint(allowed), func(b *testing.B) {
			for b.Loop() {
				cpu := crawl(b, testenv.Binary(b), everyPage(strings.Join(urls, ",")), hosts*pages,
					"runspider", "spider.yaml", "-s", fmt.Sprint("CONCURRENT_REQUESTS=", allowed))
				seen.mu.Lock()
				b.ReportMetric(100*seen.busy.Seconds()/seen.last.Sub(seen.first).Seconds()/float64(allowed), "%-busy")
				b.ReportMetric(float64(cpu.Microseconds())/(hosts*pages), "cpu-µs/page")
				seen.first, seen.busy = time.Time{}, 0
				seen.mu.Unlock()
			}
		})
	}
}
