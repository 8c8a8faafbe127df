package middleware_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// obstacles is a site whose crawl has pages, retries and redirects.
func obstacles(latency time.Duration, pages int) routes {
	return routes{
		"/":      ok(links(append(numbered("/page/%d", pages), "/flaky", "/old")...)),
		"/flaky": after(latency, inTurn(reply(500, ""), reply(502, ""), ok(""))),
		"/old":   after(latency, moved(301, "/older")),
		"/older": after(latency, moved(302, "/new")),
		"*":      after(latency, ok("")),
	}
}

func mostAtOnce(hits []*hit) int {
	return slices.MaxFunc(hits, func(a, b *hit) int { return a.open - b.open }).open
}

func wantGaps(t *testing.T, hits []*hit, least time.Duration) {
	t.Helper()
	for i := 1; i < len(hits); i++ {
		if gap := hits[i].at.Sub(hits[i-1].at); gap < least {
			t.Errorf("%s came %v after %s, want at least %v", hits[i].path, gap, hits[i-1].path, least)
		}
	}
}

func TestConcurrencyAsTheServerSeesIt(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]int{
		"CONCURRENT_REQUESTS_PER_DOMAIN=3":                   3,
		"CONCURRENT_REQUESTS=2":                              2,
		`DOWNLOAD_SLOTS={"127.0.0.1": {"concurrency": 1}}`:   1,
		`DOWNLOAD_SLOTS={"other.test": {"concurrency": 20}}`: 8,
	} {
		// The first pages wait for each other, so the limit is reached however slow the machine.
		var mu sync.Mutex
		waiting, full := 0, make(chan struct{})
		handlers := obstacles(5*time.Millisecond, 20)
		handlers["*"] = func(_ http.ResponseWriter, r *http.Request) {
			mu.Lock()
			waiting++
			if waiting == want {
				close(full)
			}
			mu.Unlock()
			select {
			case <-full:
				time.Sleep(5 * time.Millisecond)
			case <-r.Context().Done():
			}
		}
		s := serve(t, handlers)
		run(t, visiting(s.URL), setting).wantFates("done=23")
		equal(t, setting, mostAtOnce(s.asked()), want)
	}
}

// A request reaches the server some time after it starts, which can narrow one gap
// but never the time since the crawl began.
func wantPace(t *testing.T, hits []*hit, began time.Time, gap time.Duration) {
	t.Helper()
	for i, h := range hits {
		if since := h.at.Sub(began); since < time.Duration(i)*gap {
			t.Errorf("request %d came after %v, at one in %v", i, since, gap)
		}
	}
}

func TestDelayAsTheServerSeesIt(t *testing.T) {
	t.Parallel()
	const delay = 40 * time.Millisecond
	for _, setting := range []string{"DOWNLOAD_DELAY=0.04", `DOWNLOAD_SLOTS={"127.0.0.1": {"delay": 0.04}}`} {
		s, began := serve(t, obstacles(0, 3)), time.Now()
		run(t, visiting(s.URL), setting, "RANDOMIZE_DOWNLOAD_DELAY=false").wantFates("done=6")
		equal(t, "requests", len(s.asked()), 11)
		wantPace(t, s.asked(), began, delay)
	}
}

func TestCrawlDelayIsAFloorForEveryRequest(t *testing.T) {
	t.Parallel()
	const floor = 60 * time.Millisecond
	for _, concurrency := range []int{1, 8} {
		handlers := obstacles(0, 3)
		handlers["/robots.txt"] = ok("User-agent: *\nCrawl-delay: 0.06")
		s, began := serve(t, handlers), time.Now()
		sp := visiting(s.URL, s.URL+"/a", s.URL+"/b")
		sp.then = func(p *skitter.Page) (err error) {
			if strings.HasSuffix(p.URL, "/a") {
				_, err = p.Fetch(&skitter.Request{URL: "/fetched"})
			}
			return err
		}
		run(t, sp, "DOWNLOAD_DELAY=0.06", fmt.Sprint("CONCURRENT_REQUESTS_PER_DOMAIN=", concurrency)).wantFates("done=8").wantLog("Crawl-delay")
		equal(t, "requests", len(s.asked()), 14)
		wantPace(t, s.asked(), began, floor)
		if concurrency == 1 { // each then waits for the last answer, so no gap can be narrowed
			wantGaps(t, s.asked(), floor)
		}
	}
}

func TestCrawlDelayCanBeTurnedOff(t *testing.T) {
	s := serve(t, routes{"/robots.txt": ok("User-agent: *\nCrawl-delay: 9000\nDisallow: /b"), "*": ok(links("/a", "/b"))})
	run(t, visiting(s.URL), "ROBOTSTXT_CRAWL_DELAY=false").wantFates("done=2 robots=1")
}

func TestRetryAfterHoldsTheWholeHost(t *testing.T) {
	t.Parallel()
	const date = "Date: Mon, 01 Jan 2001 00:00:00 GMT" // a server whose clock is wrong
	for name, first := range map[string]http.HandlerFunc{
		"429":      reply(429, "", "Retry-After: 1"),
		"503":      reply(503, "", date, "Retry-After: Mon, 01 Jan 2001 00:00:01 GMT"),
		"redirect": moved(302, "/c", "Retry-After: 1"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, routes{"/a": inTurn(first, ok("")), "*": ok("")})
			run(t, visiting(s.URL+"/a", s.URL+"/b"), "CONCURRENT_REQUESTS_PER_DOMAIN=1").wantFates("done=2")
			wantGaps(t, s.asked("/a", "/b", "/c")[:2], time.Second)
		})
	}
}

func TestAHostThatAsksForTooLongIsLeftAlone(t *testing.T) {
	s := serve(t, routes{"*": reply(429, "", "Retry-After: 86400")})
	o := run(t, visiting(s.URL+"/a", s.URL+"/b", s.URL+"/c"), "CONCURRENT_REQUESTS_PER_DOMAIN=1")
	o.wantFates("failed=2 http_error=1").wantLog("further off than RETRY_AFTER_MAX").wantLog("raise RETRY_AFTER_MAX to wait")
	equal(t, "requests", len(s.asked("/a", "/b", "/c")), 1)
	equal(t, "spider error", errors.Is(o.err, crawl.ErrSpider), true)
}

func TestAnOverloadedHostIsSlowedAndRecovers(t *testing.T) {
	t.Parallel()
	const refusals = 18
	answers := append(slices.Repeat([]http.HandlerFunc{reply(429, "")}, refusals), after(20*time.Millisecond, ok("")))
	s := serve(t, routes{"*": inTurn(answers...)})
	run(t, visiting(numbered(s.URL+"/%d", 60)...), "CONCURRENT_REQUESTS_PER_DOMAIN=4", "BACKOFF_MAX_DELAY=0.1", "ROBOTSTXT_OBEY=false").
		wantFates("done=60").wantStats("backoff/count=18", "retry/reason_count/429 Too Many Requests=18")
	hits := s.asked()
	if slowed := hits[refusals].at.Sub(hits[refusals-4].at); slowed < 300*time.Millisecond {
		t.Errorf("the last four refusals took only %v", slowed)
	}
	if most := mostAtOnce(hits[len(hits)-25:]); most < 2 {
		t.Errorf("it recovered to %d at once", most)
	}
}

// The stalled hosts answer only once the quick one is done, so starving it would hang.
func TestStalledHostsDoNotHoldUpAQuickOne(t *testing.T) {
	t.Parallel()
	for _, stallAt := range []string{"/robots.txt", "*"} {
		const pages = 100
		var quick sync.WaitGroup
		quick.Add(pages)
		handlers := routes{"/robots.txt": ok(""), "*": ok(""), "/quick": func(http.ResponseWriter, *http.Request) { quick.Done() }}
		handlers[stallAt] = func(_ http.ResponseWriter, r *http.Request) {
			if r.Host != "quick.test" {
				quick.Wait()
			}
		}
		var urls []string
		for host := range 30 {
			urls = append(urls, numbered(fmt.Sprintf("http://stalled%d.test/%%d", host), 10)...)
		}
		urls = append(urls, numbered("http://quick.test/quick?%d", pages)...)
		run(t, visiting(urls...), "HTTPPROXY_URL="+serve(t, handlers).URL).wantFates("done=400")
	}
}

// delays crawls one page at a time, and returns the host's delay after each.
func delays(t *testing.T, s *site, pages int, settings ...string) (seen []time.Duration) {
	sp := visiting(numbered(s.URL+"/%d", pages)...)
	sp.then = func(p *skitter.Page) error {
		seen = append(seen, p.Crawler().Slot(p.Request.SlotName()).Delay())
		return nil
	}
	run(t, sp, append(settings, "AUTOTHROTTLE_ENABLED=true", "CONCURRENT_REQUESTS=1", "ROBOTSTXT_OBEY=false",
		"RETRY_ENABLED=false", "HTTPERROR_ALLOW_ALL=true")...).wantFates(fmt.Sprint("done=", pages))
	return seen
}

func TestAutoThrottle(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	rounded := func(delays []time.Duration) string {
		for i := range delays {
			delays[i] = delays[i].Round(ms)
		}
		return fmt.Sprint(delays)
	}
	// With so high a target, the latency of a busy machine counts for nothing.
	const eager = "AUTOTHROTTLE_TARGET_CONCURRENCY=1000000"
	quick := serve(t, routes{"*": ok("")})
	equal(t, "falling to the floor", rounded(delays(t, quick, 4, eager, "AUTOTHROTTLE_START_DELAY=0.08", "DOWNLOAD_DELAY=0.015")), "[40ms 20ms 15ms 15ms]")

	refusing := serve(t, routes{"*": inTurn(reply(404, ""), reply(429, ""), reply(503, ""))})
	equal(t, "quick errors", rounded(delays(t, refusing, 3, eager, "AUTOTHROTTLE_START_DELAY=0.02", "AUTOTHROTTLE_MAX_DELAY=0.3")), "[20ms 250ms 300ms]")

	slow := serve(t, routes{"*": after(50*ms, ok(""))})
	if got := delays(t, slow, 1, "AUTOTHROTTLE_START_DELAY=0", "AUTOTHROTTLE_TARGET_CONCURRENCY=0.5")[0]; got < 100*ms {
		t.Errorf("a latency of 50ms gave a delay of %v", got)
	}
	wantRefused(t, "above 0", "AUTOTHROTTLE_ENABLED=true", "AUTOTHROTTLE_TARGET_CONCURRENCY=0")
}

func TestSilentHostsGiveUpTheirPlacesUnlessTheLimitIsSet(t *testing.T) {
	for name, c := range map[string]struct {
		settings []string
		silence  time.Duration
		passes   bool
	}{
		"by default": {nil, time.Minute, true},
		"when set":   {[]string{"CONCURRENT_REQUESTS=128"}, 3 * time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			silent, speak := context.WithTimeout(t.Context(), c.silence)
			defer speak()
			var passed atomic.Bool
			answer := func(_ http.ResponseWriter, r *http.Request) {
				if r.Host != "quick.test" {
					<-silent.Done()
				} else if r.URL.Path == "/" {
					passed.Store(silent.Err() == nil)
					speak()
				}
			}
			proxy := serve(t, routes{"/robots.txt": answer, "*": answer})
			sp := visiting(append(numbered("http://silent%d.test/", 140), "http://quick.test/")...)
			run(t, sp, append(c.settings, "HTTPPROXY_URL="+proxy.URL)...).wantFates("done=141")
			equal(t, "the quick host passed the silent ones", passed.Load(), c.passes)
		})
	}
}
