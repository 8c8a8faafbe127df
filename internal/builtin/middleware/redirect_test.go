package middleware_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/skitter/skitter"
)

func TestRedirectsChangeTheMethodAsBrowsersDo(t *testing.T) {
	for _, c := range []struct {
		method string
		status int
		want   string
	}{
		{"POST", 301, "GET  "}, {"POST", 302, "GET  "}, {"PUT", 303, "GET  "},
		{"PUT", 302, "PUT text/plain x"}, {"POST", 307, "POST text/plain x"}, {"POST", 308, "POST text/plain x"},
	} {
		s := serve(t, routes{"/": moved(c.status, "/to"), "/to": ok("")})
		run(t, sending(&skitter.Request{URL: s.URL, Method: c.method, Body: []byte("x"), Header: http.Header{"Content-Type": {"text/plain"}}})).wantFates("done=1")
		h := s.only(t, "/to")
		equal(t, fmt.Sprint(c.method, c.status), h.method+" "+h.header.Get("Content-Type")+" "+h.body, c.want)
	}
}

func TestARedirectChain(t *testing.T) {
	s := serve(t, routes{
		"/start": moved(303, "old/a/index"), "/old/a/index": moved(307, "../../köln ost", "Content-Encoding: gzip"),
		"/köln ost": inTurn(moved(302, "?", "Set-Cookie: seen=1"), ok("")),
	})
	page := run(t, visiting(s.URL+"/start#part")).wantFates("done=1").pages[0]
	equal(t, "URL", page.URL, s.URL+"/k%C3%B6ln%20ost?#part")
	equal(t, "hops", len(page.Request.Redirects), 3)
	equal(t, "first URL", page.Request.Redirects[0].From, s.URL+"/start#part")
	equal(t, "cookie", s.asked("/köln ost")[1].header.Get("Cookie"), "seen=1")
}

func TestRedirectsThatAreNotFollowed(t *testing.T) {
	s := serve(t, routes{"/": moved(302, "/to"), "/nowhere": reply(302, ""), "/bad": moved(302, "http://[")})
	run(t, sending(&skitter.Request{URL: s.URL, Options: skitter.Options{AllowStatus: []int{302}}})).wantFates("done=1")
	run(t, sending(&skitter.Request{URL: s.URL, Options: skitter.Options{DontRedirect: true}})).wantFates("http_error=1")
	run(t, visiting(s.URL), "REDIRECT_ENABLED=false").wantFates("http_error=1")
	run(t, visiting(s.URL+"/nowhere", s.URL+"/bad")).wantFates("bad_url=1 http_error=1")
	equal(t, "followed", len(s.asked("/to")), 0)
}

func TestMetaRefresh(t *testing.T) {
	meta := func(content string) string { return `<meta http-equiv="refresh" content="` + content + `">` }
	now := meta("0; url=/to")
	for name, c := range map[string]struct {
		page http.HandlerFunc
		want string
	}{
		"plain":             {ok(now), "/to"},
		"capitals":          {ok(`<META CONTENT='1;URL = "/to?a&amp;b"' HTTP-EQUIV = Refresh>`), "/to?a&b"},
		"no url=":           {ok(meta(".5, /to")), "/to"},
		"quotes":            {ok(meta("0;url='/to' ")), "/to"},
		"header":            {ok("", "Refresh: 3;url=/to"), "/to"},
		"compressed":        {ok(gzipped(now), "Content-Encoding: gzip"), "/to"},
		"late":              {ok("<style>" + strings.Repeat("q{}", 5000) + "</style>" + now), "/to"},
		"base":              {ok(`<base href="/dir/">` + meta("0;url=to")), "/dir/to"},
		"charset":           {ok(meta("0;url=/to?\xf7"), "Content-Type: text/html; charset=windows-1251"), "/to?%F7"},
		"after noscript":    {ok("<noscript>" + meta("0;url=/no") + "</noscript>" + now), "/to"},
		"in noscript":       {ok("<head><noscript><img src=x>" + now + "</noscript>"), "/"},
		"in a comment":      {ok("<!--" + now + "-->"), "/"},
		"in a script":       {ok("<script>'" + now + "'</script>"), "/"},
		"in plain text":     {ok(now, "Content-Type: text/plain"), "/"},
		"a session timeout": {ok(meta("1800;url=/to")), "/"},
		"a reload":          {ok(meta("30")), "/"},
		"to itself":         {ok(meta("30;url=/")), "/"},
		"to a script":       {ok(meta("0;url=javascript:go()")), "/"},
		"cut off":           {ok("<meta http-equiv"), "/"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, routes{"/": c.page, "*": ok("")})
			equal(t, "page", run(t, visiting(s.URL)).wantFates("done=1").pages[0].URL, s.URL+c.want)
		})
	}
	s := serve(t, routes{"/": ok("<noscript>" + now + "</noscript>"), "/gone": reply(404, now), "/to": ok("")})
	run(t, visiting(s.URL+"/gone")).wantFates("http_error=1")
	run(t, visiting(s.URL), "METAREFRESH_IGNORE_TAGS=[]").wantFates("done=1")
	equal(t, "referer", s.only(t, "/to").header.Get("Referer"), s.URL+"/")
}
