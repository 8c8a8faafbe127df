package middleware_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
)

func endless(piece string, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			if _, err := io.WriteString(w, piece); err != nil {
				return
			}
			w.(http.Flusher).Flush()
			time.Sleep(pause)
		}
	}
}

func TestEachHostileAnswerMeetsAStatedLimit(t *testing.T) {
	t.Parallel()
	refresh := func(to string) http.HandlerFunc { return ok(`<meta http-equiv=refresh content="0;url=` + to + `">`) }
	s := serve(t, routes{
		"/endless":  endless(strings.Repeat("x", 1<<15), 0),
		"/dripping": endless("x", 10*time.Millisecond),
		"/bomb":     ok(gzipped(gzipped(strings.Repeat("\x00", 4<<20))), "Content-Encoding: gzip, gzip"),
		"/headers":  ok("", "X-Huge: "+strings.Repeat("x", 1<<20)),
		"/loop":     moved(302, "/loop"),
		"/ping":     refresh("/pong"), "/pong": moved(302, "/ping"),
		"/mislabelled": ok("<html>", "Content-Encoding: gzip"),
	})
	for path, want := range map[string][2]string{
		"/endless":     {"too_large=1", "DOWNLOAD_MAXSIZE"},
		"/bomb":        {"too_large=1", "DOWNLOAD_MAXSIZE"},
		"/headers":     {"too_large=1", "256 KiB"},
		"/loop":        {"redirect_loop=1", "REDIRECT_MAX_TIMES"},
		"/ping":        {"redirect_loop=1", "REDIRECT_MAX_TIMES"},
		"/mislabelled": {"failed=1", "Content-Encoding"},
	} {
		run(t, visiting(s.URL+path), "DOWNLOAD_MAXSIZE=1000000").wantFates(want[0]).wantLog(want[1])
	}
	equal(t, "hops", len(s.asked("/loop")), 21)
	run(t, visiting(s.URL+"/dripping"), "DOWNLOAD_TIMEOUT=0.1").wantFates("failed=1").wantLog("DOWNLOAD_TIMEOUT")
}

func TestLargeBodiesTakeTurnsWithinTheBudget(t *testing.T) {
	t.Parallel()
	page := strings.Repeat(" ", 2<<20)
	s := serve(t, routes{"*": ok(gzipped(page), "Content-Encoding: gzip")})
	sp := visiting(numbered(s.URL+"/%d", 12)...)
	sp.then = func(p *skitter.Page) error {
		fetched, err := p.Fetch(&skitter.Request{URL: "/more"})
		if err == nil && (len(fetched.Body) != len(page) || len(p.Body) != len(page)) {
			t.Errorf("bodies of %d and %d bytes", len(p.Body), len(fetched.Body))
		}
		return err
	}
	run(t, sp, "SCRAPER_SLOT_MAX_ACTIVE_SIZE=100000", "CONCURRENT_REQUESTS_PER_DOMAIN=3").wantFates("done=12").wantStats("httpcompression/response_count=24")
}

func TestOnlyTheUserCanNameALocalFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, []byte("local"), 0o600); err != nil {
		t.Fatal(err)
	}
	file := "file://" + filepath.ToSlash(path)
	s := serve(t, routes{"/link": ok(links(file)), "/redirect": moved(302, file+"?2"), "/refresh": ok("", "Refresh: 0;url="+file)})
	for _, page := range run(t, visiting(s.URL+"/link", s.URL+"/redirect", s.URL+"/refresh")).wantFates("done=2 scheme=2").pages {
		if page.Text() == "local" {
			t.Errorf("%v led to the file", page.Request.Redirects)
		}
	}
	own := visiting(file, "data:,local")
	own.domains = []string{"shop.test"}
	for _, page := range run(t, own).wantFates("done=2").pages {
		equal(t, page.URL, page.Text(), "local")
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	s := serve(t, routes{"/": moved(307, "/same"), "/same": moved(307, "http://other.test/away"), "/away": ok("")})
	for name, c := range map[string]struct {
		request  skitter.Request
		settings []string
		header   string
	}{
		"in the URL":       {skitter.Request{URL: "http://ann:hunter2@shop.test/"}, nil, "Authorization"},
		"Authorization":    {skitter.Request{Header: http.Header{"Authorization": {"Bearer hunter2"}}}, nil, "Authorization"},
		"a custom header":  {skitter.Request{Header: http.Header{"X-Partner": {"hunter2"}}}, nil, "X-Partner"},
		"a Cookie header":  {skitter.Request{Header: http.Header{"Cookie": {"id=hunter2"}}}, nil, "Cookie"},
		"Cookies":          {skitter.Request{Cookies: map[string]string{"id": "hunter2"}}, nil, "Cookie"},
		"HTTPAUTH":         {skitter.Request{}, []string{"HTTPAUTH_USER=ann", "HTTPAUTH_PASS=hunter2", "HTTPAUTH_DOMAIN=shop.test"}, "Authorization"},
		"a default header": {skitter.Request{}, []string{`DEFAULT_REQUEST_HEADERS={"X-Api-Key": "hunter2"}`}, "X-Api-Key"},
	} {
		t.Run(name, func(t *testing.T) {
			if s.hits = nil; c.request.URL == "" {
				c.request.URL = "http://shop.test/"
			}
			run(t, sending(&c.request), append(c.settings, "HTTPPROXY_URL="+s.URL, "LOG_LEVEL=DEBUG", "COOKIES_DEBUG=true")...).
				wantFates("done=1").wantUnsaid("hunter2")
			for _, h := range s.asked() {
				if sent := h.header[c.header] != nil; sent && h.host != "shop.test" || !sent && h.path == "/same" {
					t.Errorf("%s%s got %s: %v", h.host, h.path, c.header, sent)
				}
			}
		})
	}
}

func TestCredentialsAreNotDowngraded(t *testing.T) {
	plain := serve(t, routes{"/": ok("")})
	secure := startSite(t, routes{"/": moved(302, plain.URL)}, (*httptest.Server).StartTLS)
	sp := sending(&skitter.Request{URL: secure.URL, Referer: secure.URL + "/from"})
	sp.domains = []string{"127.0.0.1"}
	run(t, sp, "HTTPAUTH_USER=ann", "HTTPAUTH_DOMAIN=127.0.0.1", `DEFAULT_REQUEST_HEADERS={"X-Token": "t"}`, "DOWNLOAD_VERIFY_CERTIFICATES=false").wantFates("done=1")
	for _, name := range []string{"Authorization", "X-Token", "Referer"} {
		equal(t, name+" over TLS", secure.only(t, "/").header[name] != nil, true)
		equal(t, name+" in the clear", plain.only(t, "/").header.Get(name)+plain.only(t, "/robots.txt").header.Get(name), "")
	}
	run(t, sp).wantFates("failed=1").wantLog("certificate")
}

func TestDenyPrivate(t *testing.T) {
	s := serve(t, routes{"/": ok("")})
	run(t, visiting(s.URL), "DOWNLOAD_DENY_PRIVATE=true").wantFates("failed=1").wantLog("DOWNLOAD_DENY_PRIVATE")
	equal(t, "requests", len(s.asked()), 0)
}
