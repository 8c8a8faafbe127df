package redis_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/testenv"
)

// A web is many hosts on loopback. Page n is on host n modulo their number. It links
// to those of its ten children that exist, and to thirty pages that every page links to.
type web struct {
	hosts   []string
	latency time.Duration
	served  atomic.Int64
}

func newWeb(b *testing.B, hosts int, latency time.Duration) *web {
	w := &web{latency: latency}
	server := &http.Server{Handler: w, ReadHeaderTimeout: time.Minute}
	b.Cleanup(func() { server.Close() })
	var listeners []net.Listener
	for n := range hosts {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.1.%d:0", n+1))
		if err != nil {
			b.Skip("this system has too few loopback addresses: ", err)
		}
		listeners, w.hosts = append(listeners, listener), append(w.hosts, "http://"+listener.Addr().String())
	}
	for _, listener := range listeners {
		go server.Serve(listener) //nolint:errcheck // it ends with the benchmark
	}
	return w
}

const webPages, webPath = 12_000, "/catalogue/garden-furniture/product-"

func (w *web) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, webPath))
	var links []string
	for i := 1; i <= 40; i++ {
		to := i - 10
		if i <= 10 {
			to = 10*n + i
		}
		if to < webPages {
			links = append(links, fmt.Sprint(w.hosts[to%len(w.hosts)], webPath, to))
		}
	}
	time.Sleep(w.latency)
	w.served.Add(1)
	writePage(out, r, strings.Repeat("words ", 25), links...)
}

func (w *web) fleet(b *testing.B, args ...string) *fleet {
	var domains []string
	for n := range w.hosts {
		domains = append(domains, fmt.Sprint("127.0.1.", n+1))
	}
	rules := pageRules + "allowed_domains: [" + strings.Join(domains, ", ") + "]\n"
	return newFleet(b, testenv.Redis(b, "--appendfsync", "everysec"), rules, w.hosts[0], append(args, "-s", "ROBOTSTXT_OBEY=false")...)
}

// serverCPU returns the microseconds that the server has used.
func (f *fleet) serverCPU() (spent float64) {
	for _, figure := range regexp.MustCompile(`used_cpu_(?:sys|user):([\d.]+)`).FindAllStringSubmatch(f.server.Command(f, "INFO", "cpu"), -1) {
		seconds, _ := strconv.ParseFloat(figure[1], 64)
		spent += seconds * 1e6
	}
	return spent
}

// BenchmarkScaling compares the steady rates of one worker and of eight, over 64 hosts
// that take two seconds to answer. Quicker hosts would measure the one machine that they all share.
func BenchmarkScaling(b *testing.B) {
	const concurrency, rounds = 32, 6
	measure := func(workers int64) (rate, cost float64) {
		w := newWeb(b, 64, 2*time.Second)
		f := w.fleet(b, "-s", fmt.Sprint("CONCURRENT_REQUESTS=", concurrency))
		for range workers {
			defer f.start().Signal(os.Kill)
		}
		f.await("a full queue", func() bool { return w.served.Load() > 2*concurrency*workers })
		before, spent, began := w.served.Load(), f.serverCPU(), time.Now()
		f.await("the rounds", func() bool { return w.served.Load() >= before+rounds*concurrency*workers })
		pages := float64(w.served.Load() - before)
		return pages / time.Since(began).Seconds(), (f.serverCPU() - spent) / pages
	}
	for b.Loop() {
		one, _ := measure(1)
		eight, cost := measure(8)
		b.ReportMetric(cost, "cpu-µs/page-of-8")
		b.ReportMetric(one, "pages/s-of-1")
		b.ReportMetric(eight, "pages/s-of-8")
		b.ReportMetric(eight/one, "times")
	}
}

// BenchmarkServerCost measures what a page and a URL cost the server, over a whole crawl.
func BenchmarkServerCost(b *testing.B) {
	for b.Loop() {
		f := newWeb(b, 64, 0).fleet(b)
		f.server.Command(b, "CONFIG", "SET", "zset-max-listpack-entries", "0") // as long queues are kept
		size := func(names ...string) (bytes float64) {
			for _, name := range names {
				n, _ := strconv.ParseFloat(f.server.Command(b, "MEMORY", "USAGE", "skitter:{j}:1:"+name, "SAMPLES", "0"), 64)
				bytes += n
			}
			return bytes
		}
		f.start("-s", fmt.Sprint("CLOSESPIDER_PAGECOUNT=", webPages/10)).Expect(0)
		var queues float64
		for n := range 64 {
			queues += size(fmt.Sprint("queue:127.0.1.", n+1))
		}
		b.ReportMetric(queues/float64(f.status().Run.Pending), "queue-B/pending")
		f.start().Expect(0)
		b.ReportMetric(f.serverCPU()/webPages, "cpu-µs/page")
		b.ReportMetric(size("seen")/webPages, "seen-B/url")
		b.ReportMetric(size("requests")/webPages, "request-B/url")
		b.ReportMetric(size("fates")/webPages, "fate-B/page")
		b.ReportMetric(size("items")/webPages, "B/item")
		b.ReportMetric(size("keys")/webPages, "B/key")
	}
}
