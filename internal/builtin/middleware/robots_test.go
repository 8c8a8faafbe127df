package middleware_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestRobotsAreFetchedOnceAndObeyed(t *testing.T) {
	s := serve(t, routes{
		"/robots.txt": moved(301, "/rules"),
		"/rules":      after(20*time.Millisecond, ok(gzipped("User-agent: *\nDisallow: /private"), "Content-Encoding: gzip")),
		"/sneak":      moved(302, "/private/2"),
		"*":           ok(""),
	})
	sp := visiting(append(numbered(s.URL+"/%d", 20), s.URL+"/private/1", s.URL+"/sneak")...)
	sp.start = append(sp.start, &skitter.Request{URL: s.URL + "/private/3", Options: skitter.Options{DontObeyRobots: true}})
	run(t, sp).wantFates("done=21 robots=2").wantStats("robotstxt/request_count=1", "robotstxt/forbidden=2", "robotstxt/response_status_count/200=1")
	s.only(t, "/rules")
	equal(t, "forbidden requests", len(s.asked("/private/1", "/private/2")), 0)
}

func TestRobotsAreFollowedWherePagesAreNot(t *testing.T) {
	s := serve(t, routes{"/robots.txt": moved(301, "/rules"), "/rules": ok("User-agent: *\nDisallow: /private"), "/old": moved(301, "/"), "*": ok("")})
	run(t, visiting(s.URL+"/private", s.URL+"/old"), "REDIRECT_ENABLED=false").wantFates("http_error=1 robots=1")
}

func TestRobotsAgent(t *testing.T) {
	s := serve(t, routes{"/robots.txt": ok("User-agent: skitter\nUser-agent: acme\nDisallow: /"), "*": ok("")})
	for setting, want := range map[string]string{
		"LOG_LEVEL=INFO":                                    "robots=1",
		"USER_AGENT=other/1.0":                              "done=1",
		"ROBOTSTXT_USER_AGENT=other":                        "done=1",
		"ROBOTSTXT_OBEY=false":                              "done=1",
		"USER_AGENT=Mozilla/5.0 (compatible; Acme/2)":       "robots=1",
		`DEFAULT_REQUEST_HEADERS={"user-agent": "other/1"}`: "done=1",
	} {
		run(t, visiting(s.URL), setting).wantFates(want)
	}
	other := skitter.NewRequest(s.URL+"/a", nil, skitter.WithHeader("User-Agent", "other"))
	run(t, sending(other, &skitter.Request{URL: s.URL + "/b"})).wantFates("done=1 robots=1")
}

func TestRobotsStatus(t *testing.T) {
	const closed = "User-agent: *\nDisallow: /"
	for _, c := range []struct {
		robots http.HandlerFunc
		want   string
	}{
		{reply(404, closed), "done=1"},
		{reply(403, closed), "done=1"},
		{moved(302, "/robots.txt"), "done=1"},
		{ok("<!DOCTYPE html><h1>Home</h1>"), "done=1"},
		{ok("", "Content-Encoding: gzip"), "done=1"},
		{inTurn(reply(500, ""), ok(closed)), "robots=1"},
		{reply(500, ""), "failed=1"},
	} {
		o := run(t, visiting(serve(t, routes{"/robots.txt": c.robots, "/": ok("")}).URL)).wantFates(c.want)
		if c.want == "failed=1" {
			o.wantLog("robots.txt answered HTTP 500")
		}
	}
}

func TestHugeRobotsFailThePageAndSayWhy(t *testing.T) {
	huge := ok("", "Content-Length: 16777217")
	run(t, visiting(serve(t, routes{"/robots.txt": huge, "/": ok("")}).URL)).wantFates("failed=1").wantLog("robots.txt is over 16 MiB")
}

func TestRobotsExpire(t *testing.T) {
	s := serve(t, routes{
		"/robots.txt": inTurn(ok(""), reply(404, ""), ok("User-agent: *\nDisallow: /")),
		"/":           after(5*time.Millisecond, ok(links("/a"))), "/a": after(5*time.Millisecond, ok(links("/b"))),
	})
	run(t, visiting(s.URL), "ROBOTSTXT_EXPIRATION_SECS=0.001").wantFates("done=2 robots=1")
}

func TestOldRobotsOutlastAnOutage(t *testing.T) {
	s := serve(t, routes{
		"/robots.txt": inTurn(ok("User-agent: *\nDisallow: /b"), reply(500, "")),
		"*":           after(5*time.Millisecond, ok(links("/a", "/b"))),
	})
	run(t, visiting(s.URL), "ROBOTSTXT_EXPIRATION_SECS=0.001").wantFates("done=2 robots=1")
}

func TestADeadHostFailsWithItsCause(t *testing.T) {
	o := run(t, visiting(numbered("http://"+deadAddress(t)+"/%d", 30)...)).wantFates("failed=30").
		wantStats("robotstxt/exception_count/refused=1", "downloader/exception_type_count/refused=3")
	if !errors.Is(o.err, crawl.ErrSpider) || !strings.Contains(o.err.Error(), "refused") || strings.Contains(o.err.Error(), "robots") {
		t.Error(o.err)
	}
}

func TestRobotsGoByTheRequestsOwnProxy(t *testing.T) {
	origin, proxy := serve(t, nil), serve(t, routes{"/": ok("")})
	run(t, sending(&skitter.Request{URL: origin.URL, Options: skitter.Options{Proxy: proxy.URL}})).wantFates("done=1")
	proxy.only(t, "/robots.txt")
	equal(t, "direct requests", len(origin.asked()), 0)
}
