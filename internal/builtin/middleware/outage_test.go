package middleware_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skitter/skitter"
)

// downFor answers as healthy does, but for n requests after the first skip.
func downFor(skip, n int, broken, healthy http.HandlerFunc) http.HandlerFunc {
	var asked atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		if i := int(asked.Add(1)); i > skip && i <= skip+n {
			broken(w, r)
		} else {
			healthy(w, r)
		}
	}
}

func listOf(n int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			ok(links(numbered("/%d", n)...))(w, r)
		}
	}
}

func silence(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// quickProbes keeps the gap between probes at 50 ms or less. Each failed probe is counted
// by the site, so a test's outage lasts for a number of requests.
const quickProbes = "HOST_OUTAGE_TIMEOUT=400ms"

func TestAnOutageCostsNoPage(t *testing.T) {
	for name, broken := range map[string]http.HandlerFunc{
		"502": reply(502, ""), "503": reply(503, ""), "521": reply(521, ""), "reset": hangUp, "cut": ok("x", "Content-Length: 9"), "timeout": silence,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, routes{"*": downFor(10, 9, broken, listOf(40))})
			settings := []string{"RETRY_TIMES=0", "CONCURRENT_REQUESTS_PER_DOMAIN=2"}
			if name == "timeout" {
				settings = append(settings, "DOWNLOAD_TIMEOUT=300ms")
			}
			run(t, visiting(s.URL), settings...).wantFates("done=41")
		})
	}
}

func TestAChainOfPagesRidesOutAnOutage(t *testing.T) {
	page := func(w http.ResponseWriter, r *http.Request) {
		if len(r.URL.Path) < 10 {
			ok(links(r.URL.Path+"n"))(w, r)
		}
	}
	s := serve(t, routes{"*": downFor(4, 9, reply(502, ""), page)})
	run(t, visiting(s.URL)).wantFates("done=10").wantStats("outage/count=1", "retry/count=1").wantLog("the host answers again")
}

func TestAProcessThatHasNotHeardFromTheHostGoesByTheReferer(t *testing.T) {
	down := downFor(0, 8, reply(502, ""), ok(""))
	s := serve(t, routes{"*": down, "/robots.txt": down})
	run(t, sending(&skitter.Request{URL: s.URL + "/2", Referer: s.URL + "/1"})).wantFates("done=1")
}

func TestADeadHostIsGivenUpWhileOthersGoOn(t *testing.T) {
	t.Parallel()
	for name, r := range map[string]routes{
		"all of it":             {"*": downFor(1, 1e6, reply(502, ""), listOf(300))},
		"all but its home page": {"/": listOf(300), "*": reply(502, "")},
	} {
		dead, alive := serve(t, r), serve(t, routes{"*": listOf(50)})
		o := run(t, visiting(dead.URL, alive.URL), quickProbes).wantFates("done=52 failed=300").wantStats("outage/given_up=1")
		equal(t, name+": messages", strings.Count(o.log, "giving up on the host"), 1)
		if n := len(dead.asked()); n > 150 {
			t.Errorf("%s: %d requests to the dead host", name, n)
		}
	}
}

func TestBrokenPagesAreNoOutage(t *testing.T) {
	for name, c := range map[string]struct{ from, to int }{"one": {7, 8}, "neighbours": {5, 25}, "the last": {28, 40}} {
		t.Run(name, func(t *testing.T) {
			r := routes{"*": listOf(40)}
			for i := c.from; i < c.to; i++ {
				r[fmt.Sprint("/", i)] = reply(500, "")
			}
			s, broken := serve(t, r), c.to-c.from
			run(t, visiting(s.URL)).wantFates(fmt.Sprintf("done=%d http_error=%d", 41-broken, broken)).wantStats("outage/count=<nil>")
			equal(t, "attempts", len(s.asked(fmt.Sprint("/", c.from))), 3)
		})
	}
}

func TestALongRunOfBrokenPagesLosesNoOther(t *testing.T) {
	r := routes{"*": listOf(400)}
	for _, path := range numbered("/%d", 100) {
		r[path] = reply(500, "")
	}
	run(t, visiting(serve(t, r).URL), "RETRY_BACKOFF_BASE=50ms").wantFates("done=301 http_error=100")
}

func TestAHostThatNeverAnsweredIsNotWaitedFor(t *testing.T) {
	s := serve(t, routes{"*": reply(502, "")})
	run(t, visiting(numbered(s.URL+"/%d", 40)...)).wantFates("http_error=40").wantStats("outage/probe_count=<nil>")
}

func TestAPageThatCrashesItsServerFailsInTheEnd(t *testing.T) {
	var mu sync.Mutex
	restarting := 0
	s := serve(t, routes{"*": func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		restarting--
		if r.URL.Path == "/3" {
			restarting = 2
		}
		if restarting > 0 {
			reply(502, "")(w, r)
		} else {
			listOf(6)(w, r)
		}
	}})
	run(t, visiting(s.URL), "CONCURRENT_REQUESTS=1").wantFates("done=6 http_error=1")
}

func TestAnOutageRepeatsNoPost(t *testing.T) {
	s := serve(t, routes{"*": downFor(2, 8, reply(502, ""), ok(""))})
	requests := []*skitter.Request{{URL: s.URL}}
	for _, url := range numbered(s.URL+"/%d", 10) {
		requests = append(requests, &skitter.Request{URL: url, Method: "POST"})
	}
	run(t, sending(requests...), "CONCURRENT_REQUESTS=1").wantFates("done=10 http_error=1")
	equal(t, "posts", len(s.asked(numbered("/%d", 10)...)), 10)
}

func TestAnAPIOfSafePostsRidesOutAnOutage(t *testing.T) {
	s := serve(t, routes{"*": downFor(2, 8, reply(502, ""), ok(""))})
	var requests []*skitter.Request
	for _, cursor := range numbered("after=%d", 5) {
		requests = append(requests, &skitter.Request{URL: s.URL, Method: "POST", Body: []byte(cursor)})
	}
	run(t, sending(requests...), "CONCURRENT_REQUESTS=1", "RETRY_METHODS=GET,POST", "RETRY_TIMES=0").wantFates("done=5")
}

func TestAPageThatBreaksOffWithItsConnectionIsRetried(t *testing.T) {
	unframed := func(format, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Type: text/%s\r\n\r\n%s", format, body)
		}
	}
	s := serve(t, routes{
		"/":         unframed("html", "<html>"+links("/page", "/json", "/fragment")+"</html>"),
		"/page":     inTurn(unframed("html", "<!DOCTYPE html><html><he"), unframed("html", "<html></html>")),
		"/json":     inTurn(unframed("json", `{"a": [1`), unframed("json", `{"a": [12]}`)),
		"/fragment": unframed("html", "<p>1"),
	})
	run(t, visiting(s.URL)).wantFates("done=4").wantStats("retry/reason_count/truncated=2")
	neverCloses := serve(t, routes{"/": unframed("html", "<html><p>1")})
	run(t, visiting(neverCloses.URL)).wantFates("done=1").wantStats("retry/count=<nil>")
}
