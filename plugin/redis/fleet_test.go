package redis_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/test/killtest"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestFourWorkersKeepToOneHostsConcurrency(t *testing.T) {
	t.Parallel()
	s := (&site{pages: 120, latency: 30 * time.Millisecond, crowd: 4}).start(t)
	f := newFleet(t, testenv.Redis(t), pageRules, s.url, "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=4", "-s", "CONCURRENT_REQUESTS=2", "-O", "out.jsonl", "-o", "sqlite:out.db?table=pages")
	expectAll(f.together(4, s), 0, "items     121")
	s.locked(func() { equal(t, "requests at once", s.most, 4) })
	equal(t, "requests", s.asked(), 121)
	equal(t, "items in the file that all four name", len(f.lines("out.jsonl")), 121)
	var shown job.Overview
	if err := json.Unmarshal([]byte(f.job("status", "--json").Expect(0).Stdout()), &shown); err != nil {
		t.Fatal(err)
	}
	equal(t, "responses in the fleet's stats", shown.Run.Stats["downloader/response_status_count/200"].(float64) > 121, true)
}

func TestSilentHostsDoNotHoldAllOfAWorkersLeases(t *testing.T) {
	t.Parallel()
	const hosts = 140
	silent, speak := context.WithTimeout(t.Context(), time.Minute)
	defer speak()
	var asked atomic.Int32
	proxy := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if asked.Add(1) == hosts {
			speak()
		}
		<-silent.Done()
	}))
	rules := []byte("name: broad\nargs: {base: x}\npages: {page: {}}\nstart_urls:\n")
	for host := range hosts {
		rules = fmt.Appendf(rules, "- http://silent%d.test/\n", host)
	}
	f := newFleet(t, testenv.Redis(t), string(rules), proxy, "-s", "HTTPPROXY_URL="+proxy, "-s", "ROBOTSTXT_OBEY=false")
	expectAll([]*killtest.Process{f.start()}, 0, "140 done")
	equal(t, "how the silence ended", silent.Err(), context.Canceled)
}

func TestGapsHoldForTheWholeFleet(t *testing.T) {
	t.Parallel()
	const gap, pages = 100 * time.Millisecond, 12
	for name, c := range map[string]struct{ robots, delay string }{
		"DOWNLOAD_DELAY": {"", "0.1"}, "Crawl-delay": {"User-agent: *\nCrawl-delay: 0.1\n", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := (&site{pages: pages, robots: c.robots}).start(t)
			f := newFleet(t, testenv.Redis(t), pageRules, s.url, "-s", "DOWNLOAD_DELAY="+c.delay, "-s", "RANDOMIZE_DOWNLOAD_DELAY=false")
			expectAll(f.together(3, s), 0)
			if took := s.times()[pages].Sub(s.opened); took < (pages-1)*gap {
				t.Errorf("%d gaps took %v", pages, took)
			}
		})
	}
}

func TestRetryAfterHoldsEveryWorker(t *testing.T) {
	t.Parallel()
	var refused time.Time
	s := (&site{pages: 12, special: func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/3" || !refused.IsZero() {
			return false
		}
		refused = time.Now()
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}}).start(t)
	f := newFleet(t, testenv.Redis(t), pageRules, s.url, "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1")
	expectAll(f.together(3, s), 0, "items     13")
	for _, at := range s.times() {
		if after := at.Sub(refused); after > 0 && after < time.Second {
			t.Errorf("a request came %v after the 429", after)
		}
	}
}

// Each step of a chain renews a cookie, which its leaves need on whichever worker.
func TestANewCookieReachesEveryWorker(t *testing.T) {
	t.Parallel()
	const steps = 12
	s := (&site{latency: 20 * time.Millisecond, special: func(w http.ResponseWriter, r *http.Request) bool {
		var step, token int
		var leaf string
		_, _ = fmt.Sscanf(r.URL.Path, "/%d/%s", &step, &leaf) // as far as it goes
		if cookie, err := r.Cookie("token"); err == nil {
			token, _ = strconv.Atoi(cookie.Value)
		}
		if token < step {
			t.Errorf("%s came with the token %d", r.URL.Path, token)
		}
		if leaf != "" || step == steps {
			return false
		}
		http.SetCookie(w, &http.Cookie{Name: "token", Value: fmt.Sprint(step + 1), Path: "/"})
		next := fmt.Sprint("/", step+1)
		writePage(w, r, "step", next+"/a", next+"/b", next)
		return true
	}}).start(t)
	f := newFleet(t, testenv.Redis(t), pageRules, s.url, "-s", "CONCURRENT_REQUESTS=1")
	expectAll(f.together(3, s), 0, fmt.Sprint("items     ", 3*steps+1))
}

func TestLimitsAndTheVerdictAreTheFleets(t *testing.T) {
	t.Parallel()
	s := (&site{pages: 60, latency: 10 * time.Millisecond, special: func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/5") && len(r.URL.Path) == 3 {
			w.WriteHeader(http.StatusForbidden)
		}
		return false
	}}).start(t)
	f := newFleet(t, testenv.Redis(t), pageRules, s.url, "-s", "CONCURRENT_REQUESTS=2", "-O", "out.jsonl")
	expectAll(f.together(3, s, "-s", "CLOSESPIDER_PAGECOUNT=10"), 0)
	equal(t, "requests", s.asked(), 10)
	equal(t, "reason", f.status().Run.Reason, "closespider_pagecount")
	expectAll(f.together(3, s, "-s", "CLOSESPIDER_ITEMCOUNT=15"), 0)
	equal(t, "items", len(f.lines("out.jsonl")), 25)
	expectAll(f.together(3, s), 1, "10 of 61 requests failed")
	if failed := f.job("failed").Expect(0).Stdout(); strings.Count(failed, s.url+"/5") != 10 {
		t.Errorf("job failed:\n%s", failed)
	}
	s.locked(func() { s.special = nil })
	f.start("--retry-failed", "--report", "report.json").Expect(0)
	if report := strings.Join(f.lines("report.json"), ""); regexp.MustCompile(`"fate/http_error": *[1-9]`).MatchString(report) {
		t.Errorf("the stats still have the failures: %s", report)
	}
	equal(t, "items", len(f.lines("out.jsonl")), 61)
}

func TestRunsChangesAndSkipping(t *testing.T) {
	t.Parallel()
	s := (&site{pages: 8}).start(t)
	f := newFleet(t, testenv.Redis(t), strings.Replace(pageRules, "- css: a\n", "- {css: a, to: leaf}\n  leaf:\n", 1), s.url, "--again", "--changes", "changes.jsonl")
	expectAll(f.together(2, s), 0)
	equal(t, "new items", len(f.lines("changes.jsonl")), 8)
	s.locked(func() { s.pages = 9 })
	expectAll(f.together(3, s, "-s", "DELTAFETCH_ENABLED=true"), 0)
	equal(t, "runs", f.status().Runs, 2)
	equal(t, "changes", len(f.lines("changes.jsonl")), 1)
	before := s.asked()
	f.start("-s", "DELTAFETCH_ENABLED=true").Expect(0)
	equal(t, "requests with the leaves skipped", s.asked()-before, 1)
	equal(t, "runs", f.status().Runs, 3)
}

func TestPauseResumeAndDelete(t *testing.T) {
	t.Parallel()
	s := (&site{pages: 5}).start(t)
	f := newFleet(t, testenv.Redis(t), pageRules, s.url, "-s", "ROBOTSTXT_OBEY=false")
	f.job("pause").Expect(2, "there is no job")
	s.gate.Lock()
	worker := f.start()
	f.await("a request", func() bool { return s.asked() == 1 })
	f.job("pause").Expect(0)
	s.gate.Unlock()
	f.await("its links", func() bool { return f.status().Run.Pending == 5 })
	f.job("delete").Expect(2, "has workers")
	if text := f.job("status").Expect(0).Stdout(); !strings.Contains(text, "paused") || !strings.Contains(text, fmt.Sprint("process ", worker.ID(), ": 1 page done")) {
		t.Errorf("status:\n%s", text)
	}
	worker.Signal(os.Interrupt)
	worker.Expect(130)
	equal(t, "requests while paused", s.asked(), 1)
	equal(t, "status", f.status().Run.Status, "stopped")
	worker = f.start()
	f.job("resume").Expect(0)
	worker.Expect(0, "items     6")
	f.job("delete").Expect(0)
	equal(t, "keys left", f.server.Command(t, "DBSIZE"), "0")
}

func TestAWorkerWithOtherRulesIsRefusedUntilTheFleetHasStopped(t *testing.T) {
	t.Parallel()
	s := (&site{pages: 5}).start(t)
	f := newFleet(t, testenv.Redis(t), pageRules, s.url, "--keep-alive")
	first := f.together(1, s)[0]
	f.write("spider.yaml", "# Only the layout differs.\n"+strings.Replace(pageRules, "[path]", "\n  - 'path'", 1))
	second := f.start()
	f.await("the second worker", func() bool { return len(f.status().Workers) == 2 })
	f.write("spider.yaml", strings.Replace(pageRules, "text: p", "text: p.new", 1))
	f.start().Expect(2, "another version of the spider")
	for _, w := range []*killtest.Process{first, second} {
		w.Signal(os.Interrupt)
		w.Expect(130)
	}
	f.start("-s", "CLOSESPIDER_TIMEOUT=0.2").Expect(0)
}

func TestAFleetRidesOutAnOutage(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := asked.Add(1); n > 20 && n <= 50 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		time.Sleep(10 * time.Millisecond)
		n, _ := strconv.Atoi(r.URL.Path[1:])
		writePage(w, r, "text", fmt.Sprint("/", min(2*n+1, 60)), fmt.Sprint("/", min(2*n+2, 60)))
	}))
	f := newFleet(t, testenv.Redis(t), pageRules, url, "-s", "RETRY_TIMES=0", "-s", "RETRY_BACKOFF_BASE=1ms", "-s", "HOST_OUTAGE_TIMEOUT=4", "-s", "ROBOTSTXT_OBEY=false")
	expectAll([]*killtest.Process{f.start(), f.start()}, 0, "items     61")
}
