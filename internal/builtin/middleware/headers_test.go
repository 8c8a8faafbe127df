package middleware_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skitter/skitter"
)

func TestDefaultHeaders(t *testing.T) {
	s := serve(t, routes{"/": ok("")})
	run(t, sending(&skitter.Request{URL: s.URL, Header: http.Header{"x-own": {"mine"}}}),
		`DEFAULT_REQUEST_HEADERS={"accept-language": "de", "accept": null, "X-Own": "default", "DNT": 1}`).wantFates("done=1")
	for name, want := range map[string]string{
		"Accept": "", "Accept-Language": "de", "X-Own": "mine", "Dnt": "1", "Accept-Encoding": "gzip, deflate, br, zstd",
	} {
		equal(t, name, strings.Join(s.only(t, "/").header[name], "|"), want)
	}
	equal(t, "agent", strings.HasPrefix(s.only(t, "/").header.Get("User-Agent"), "skitter"), true)
	wantRefused(t, "line break", `DEFAULT_REQUEST_HEADERS={"X": "a\r\nY: b"}`)
	wantRefused(t, "name", `DEFAULT_REQUEST_HEADERS={"X: a": "b"}`)
	wantRefused(t, "line break", "USER_AGENT=a\nb")
}

func TestHTTPAuth(t *testing.T) {
	other := serve(t, routes{"/": ok("")})
	s := serve(t, routes{"*": ok(links(other.URL))})
	own := skitter.NewRequest(s.URL+"/own", nil, skitter.WithHeader("Authorization", "Bearer mine"))
	run(t, sending(&skitter.Request{URL: s.URL}, own), "HTTPAUTH_USER=ann", "HTTPAUTH_PASS=pw", "HTTPAUTH_DOMAIN="+s.URL).wantFates("done=3")
	equal(t, "by the settings", s.only(t, "/").header.Get("Authorization"), "Basic YW5uOnB3")
	equal(t, "the request's own", s.only(t, "/own").header.Get("Authorization"), "Bearer mine")
	equal(t, "another port", other.only(t, "/").header.Get("Authorization"), "")
	wantRefused(t, "HTTPAUTH_DOMAIN", "HTTPAUTH_USER=ann")
}

func TestSessionsKeepTheirOwnCookies(t *testing.T) {
	s := serve(t, routes{
		"/login": func(w http.ResponseWriter, r *http.Request) {
			ok(links("/as/"+r.URL.RawQuery), `Set-Cookie: user={"name":"`+r.URL.RawQuery+` ö"}`)(w, r)
		},
		"*": ok(""),
	})
	sp := sending(&skitter.Request{URL: s.URL + "/login?ann", Session: "ann"}, &skitter.Request{URL: s.URL + "/login?bob"})
	job := "JOBDIR=" + t.TempDir() + "/job"
	run(t, sp, job, "CONCURRENT_REQUESTS=1", "CLOSESPIDER_PAGECOUNT=2").wantFates("done=2")
	run(t, sp, job).wantFates("done=4")
	for _, name := range []string{"ann", "bob"} {
		equal(t, name, s.only(t, "/as/"+name).header.Get("Cookie"), `user={"name":"`+name+` ö"}`)
	}
}

func TestCookiesOfARequest(t *testing.T) {
	for name, c := range map[string]struct {
		request      skitter.Request
		setting      string
		sent, stored string
	}{
		"by hand":    {skitter.Request{Header: http.Header{"Cookie": {"b=hand; c=3"}}}, "COOKIES_DEBUG=true", "b=hand; c=3; a=1", "a=1; b=2; d=4"},
		"in a map":   {skitter.Request{Cookies: map[string]string{"c": "x y"}}, "COOKIES_DEBUG=true", "a=1; b=2; c=x y", "a=1; b=2; c=x y; d=4"},
		"unmerged":   {skitter.Request{Cookies: map[string]string{"c": "3"}, Options: skitter.Options{DontMergeCookies: true}}, "COOKIES_DEBUG=true", "c=3", "a=1; b=2"},
		"jar is off": {skitter.Request{Cookies: map[string]string{"c": "3"}}, "COOKIES_ENABLED=false", "c=3", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, routes{"/": ok("", "Set-Cookie: a=1", "Set-Cookie: b=2"), "/next": ok("", "Set-Cookie: d=4")})
			sp := visiting(s.URL)
			sp.then = func(p *skitter.Page) error {
				c.request.URL = "/next"
				_, err := p.Fetch(&c.request)
				equal(t, "stored", p.Crawler().Cookies("").Header(s.URL+"/"), c.stored)
				return err
			}
			run(t, sp, c.setting).wantFates("done=1")
			equal(t, "sent", s.only(t, "/next").header.Get("Cookie"), c.sent)
		})
	}
}

func TestCompression(t *testing.T) {
	s := serve(t, routes{"/": ok(gzipped(gzipped("text"))+"\n", "Content-Encoding: gzip, x-gzip"), "/odd": ok("text", "Content-Encoding: utf-8")})
	o := run(t, visiting(s.URL, s.URL+"/odd")).wantFates("done=2").wantStats("httpcompression/response_bytes=4").wantLog("unknown Content-Encoding")
	for _, page := range o.pages {
		equal(t, page.URL, page.Text(), "text")
	}
}

func TestStats(t *testing.T) {
	s := serve(t, routes{"/": ok(links("http://b.test/flaky")), "/flaky": inTurn(reply(500, ""), ok(links("http://c.test/x", "http://d.test/x")))})
	o := run(t, visiting("http://a.test/"), "HTTPPROXY_URL="+s.URL, "ROBOTSTXT_OBEY=false", "DOWNLOADER_STATS_HOSTS=2").wantStats(
		"downloader/request_count=5", "downloader/request_method_count/GET=5", "downloader/response_count=5",
		"downloader/response_status_count/404=2", "downloader/exception_count=<nil>",
		"host/a.test/request_count=1", "host/b.test/request_count=2", "host/b.test/error_count=1",
		"host/c.test/request_count=<nil>", "host/*/request_count=2",
	)
	var sum int64
	for _, host := range []string{"a.test", "b.test", "*"} {
		sum += o.Stats["host/"+host+"/response_bytes"].(int64)
	}
	equal(t, "bytes", o.Stats["downloader/response_bytes"], any(sum))
}
