package middleware_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
)

// A cache is the folder that several crawls share.
type cache string

func (c cache) run(t *testing.T, s *spider, settings ...string) *outcome {
	t.Helper()
	return run(t, s, append(settings, "HTTPCACHE_ENABLED=true", "HTTPCACHE_DIR="+string(c))...)
}

// entries returns the text of each entry by its path.
func (c cache) entries(t *testing.T) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(string(c), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || d.Name() == "version" {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

const (
	offline  = "HTTPCACHE_IGNORE_MISSING=true"
	standard = "HTTPCACHE_POLICY=rfc2616"
	noRobots = "ROBOTSTXT_OBEY=false"
)

func TestTheCacheReplaysACrawl(t *testing.T) {
	for _, packing := range []string{"HTTPCACHE_GZIP=false", "HTTPCACHE_GZIP=true"} {
		s := serve(t, routes{
			"/":      ok(gzipped(links("/old", "/gone", "/flaky")), "Content-Encoding: gzip", "Set-Cookie: a=\xe9", "Cache-Control: no-store"),
			"/old":   moved(301, "/new"),
			"/new":   ok("new\n\npage"),
			"/flaky": inTurn(reply(500, ""), ok("")),
		})
		c, sp := cache(t.TempDir()), visiting(s.URL)
		c.run(t, sp, packing).wantFates("done=3 http_error=1").wantStats("httpcache/store=6", "httpcache/uncacheable=1")
		asked := len(s.asked())
		o := c.run(t, sp, "DOWNLOAD_DELAY=1000", "CONCURRENT_REQUESTS=1").wantFates("done=3 http_error=1").wantStats("httpcache/hit=6")
		equal(t, "requests", len(s.asked()), asked)
		equal(t, "cached", o.pages[0].Cached, true)
		equal(t, "header", o.pages[0].Header.Get("Set-Cookie"), "a=\xe9")
		equal(t, "body", o.pages[1].Text(), "new\n\npage")

		sp.start = append(sp.start, &skitter.Request{URL: s.URL + "/unseen"})
		c.run(t, sp, offline, "HTTPCACHE_EXPIRATION_SECS=0.001").wantFates("done=3 http_error=1 not_cached=1").wantLog("not in the cache")
		equal(t, "requests offline", len(s.asked()), asked)
	}
}

func TestWhatTheCacheTellsApart(t *testing.T) {
	s := serve(t, routes{"/": ok("", "Vary: X-Shop, Cookie")})
	for name, c := range map[string]struct {
		second skitter.Request
		hit    bool
	}{
		"the query's order": {skitter.Request{URL: s.URL + "/?b=2&a=1#x"}, true},
		"cookies":           {skitter.Request{Cookies: map[string]string{"a": "1"}}, true},
		"body":              {skitter.Request{Method: "POST", Body: []byte("x")}, false},
		"session":           {skitter.Request{Session: "ann"}, false},
		"Accept":            {skitter.Request{Header: http.Header{"Accept": {"application/json"}}}, false},
		"Vary":              {skitter.Request{Header: http.Header{"X-Shop": {"2"}}}, false},
		"DontCache":         {skitter.Request{Options: skitter.Options{DontCache: true}}, false},
	} {
		dir, url := cache(t.TempDir()), s.URL+"/?a=1&b=2"
		if c.second.URL == "" {
			c.second.URL = url
		}
		dir.run(t, visiting(url))
		equal(t, name, dir.run(t, sending(&c.second)).pages[0].Cached, c.hit)
	}
}

func TestTheCacheDoesNotReplayABounceOrASoftBan(t *testing.T) {
	s := serve(t, routes{"/": inTurn(moved(302, "/", "Set-Cookie: a=1"), ok("banned"), ok("page"))})
	c, sp := cache(t.TempDir()), visiting(s.URL)
	sp.then = func(p *skitter.Page) error {
		if p.Text() == "banned" {
			return p.Retry("banned")
		}
		return nil
	}
	c.run(t, sp).wantFates("done=1")
	equal(t, "replayed", c.run(t, sp, offline).wantFates("done=1").pages[0].Text(), "page")
}

func TestTheStandardPolicy(t *testing.T) {
	date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
	const tag, unchanged = `ETag: "1"`, http.StatusNotModified
	for name, c := range map[string]struct {
		first, second http.HandlerFunc
		control       string // of the second request
		want          string // the second page, and the requests in all
	}{
		"max-age":         {ok("old", "Cache-Control: max-age=3600"), ok("new"), "", "old 1"},
		"Expires":         {ok("old", "Expires: "+date(time.Hour)), ok("new"), "", "old 1"},
		"long unmodified": {ok("old", "Last-Modified: "+date(-1000*time.Hour)), ok("new"), "", "old 1"},
		"expired":         {ok("old", "Expires: 0", "Last-Modified: "+date(-1000*time.Hour)), ok("new"), "", "new 2"},
		"aged upstream":   {ok("old", "Cache-Control: max-age=3600", "Age: 3600"), ok("new"), "", "new 2"},
		"aged twice":      {ok("old", "Cache-Control: max-age=3600", "Age: 3600, 0"), ok("new"), "", "new 2"},
		"two max-ages":    {ok("old", "Cache-Control: max-age=0, max-age=3600"), ok("new"), "", "new 2"},
		"odd max-age":     {ok("old", "Cache-Control: max-age=soon", "Last-Modified: "+date(-1000*time.Hour)), ok("new"), "", "new 2"},
		"old 401":         {reply(401, "", "Last-Modified: "+date(-1000*time.Hour)), ok("new"), "", "new 2"},
		"put back":        {ok("old", "Expires: 0", "Last-Modified: "+date(-time.Hour)), inTurn(reply(unchanged, "", "Last-Modified: "+date(-2*time.Hour)), ok("new")), "", "new 3"},
		"touched":         {ok("old", tag, "Expires: 0", "Last-Modified: "+date(-time.Hour)), reply(unchanged, "", tag, "Last-Modified: "+date(0)), "", "old 2"},
		"no-store":        {ok("old", "Cache-Control: No-Store, max-age=3600"), ok("new"), "", "new 2"},
		"Vary: *":         {ok("old", "Cache-Control: max-age=3600", "Vary: *"), ok("new"), "", "new 2"},
		"says nothing":    {ok("old"), ok("new"), "max-stale", "new 2"},
		"unchanged":       {ok("old", tag), reply(unchanged, ""), "", "old 2"},
		"no-cache":        {ok("old", tag, "Cache-Control: no-cache, max-age=3600"), reply(unchanged, ""), "", "old 2"},
		"asked to check":  {ok("old", tag, "Cache-Control: max-age=3600"), ok("new"), "max-age=0", "new 2"},
		"stale will do":   {ok("old", tag), ok("new"), "max-stale=3600", "old 1"},
		"server error":    {ok("old", tag), reply(500, "error"), "", "old 2"},
		"network error":   {ok("old", tag), hangUp, "", "old 2"},
		"must-revalidate": {ok("old", tag, "Cache-Control: must-revalidate"), inTurn(reply(500, ""), ok("new")), "max-stale", "new 3"},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := serve(t, routes{"/": inTurn(c.first, c.second)}), cache(t.TempDir())
			dir.run(t, visiting(s.URL), standard, noRobots)
			o := dir.run(t, sending(skitter.NewRequest(s.URL, nil, skitter.WithHeader("Cache-Control", c.control))), standard, noRobots)
			equal(t, "result", fmt.Sprint(o.wantFates("done=1").pages[0].Text(), " ", len(s.asked())), c.want)
		})
	}
}

func TestAPostOutdatesItsURLAndWhereItLeads(t *testing.T) {
	const hour = "Cache-Control: max-age=3600"
	page := func(posted http.HandlerFunc) http.HandlerFunc {
		got := inTurn(ok("old", hour), ok("new", hour), ok("not from the cache"))
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				posted(w, r)
			} else {
				got(w, r)
			}
		}
	}
	s, c := serve(t, routes{"/posted": page(reply(201, "", "Location: /made")), "/made": page(nil), "/refused": page(reply(400, ""))}), cache(t.TempDir())
	read := func() (texts []string) {
		for _, p := range c.run(t, visiting(s.URL+"/posted", s.URL+"/made", s.URL+"/refused"), standard, noRobots).pages {
			texts = append(texts, strings.TrimPrefix(p.URL, s.URL)+" "+p.Text())
		}
		return slices.Sorted(slices.Values(texts))
	}
	read()
	c.run(t, sending(&skitter.Request{URL: s.URL + "/posted", Method: "POST", Session: "other"}, &skitter.Request{URL: s.URL + "/refused", Method: "POST"}), standard, noRobots)
	for range 2 {
		equal(t, "pages", fmt.Sprint(read()), "[/made new /posted new /refused old]")
	}
}

func TestAPageThatIsGoneDoesNotComeBackAtAFailure(t *testing.T) {
	s, c := serve(t, routes{"/": inTurn(ok("old", `ETag: "1"`), reply(404, ""), reply(500, ""))}), cache(t.TempDir())
	for _, fates := range []string{"done=1", "http_error=1", "http_error=1"} {
		c.run(t, visiting(s.URL), standard, noRobots, "RETRY_TIMES=0").wantFates(fates)
	}
}

func TestAPageThatVariesByAnythingDoesNotStandInAtAFailure(t *testing.T) {
	for vary, fates := range map[string]string{"Vary: Accept": "done=1", "Vary: *": "http_error=1"} {
		s, c := serve(t, routes{"/": inTurn(ok("old", `ETag: "1"`, vary), reply(500, ""))}), cache(t.TempDir())
		c.run(t, visiting(s.URL), standard, noRobots).wantStats("httpcache/store=1")
		c.run(t, visiting(s.URL), standard, noRobots, "RETRY_TIMES=0").wantFates(fates)
	}
}

// The time that an answer takes is part of its age (RFC 9111, 4.2.3).
func TestAnEntryIsAsOldAsItsRequest(t *testing.T) {
	arrived := make(chan time.Time, 1)
	s, c := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		arrived <- time.Now()
		ok("", "Cache-Control: max-age=3600")(w, r)
	}}), cache(t.TempDir())
	c.run(t, visiting(s.URL), standard, noRobots).wantStats("httpcache/store=1")
	for _, text := range c.entries(t) {
		var entry struct{ Stored time.Time }
		if err := json.NewDecoder(strings.NewReader(text)).Decode(&entry); err != nil || entry.Stored.IsZero() {
			t.Fatalf("%v in %q", err, text)
		}
		if at := <-arrived; entry.Stored.After(at) {
			t.Errorf("its age counts from %v, after the server had the request at %v", entry.Stored, at)
		}
	}
}

func TestTheStandardPolicyVariesByReferer(t *testing.T) {
	s, c := serve(t, routes{"/": inTurn(ok("a", "Cache-Control: max-age=3600", "Vary: Referer"), ok("b"))}), cache(t.TempDir())
	for _, from := range []string{"a", "a", "b"} {
		o := c.run(t, sending(&skitter.Request{URL: s.URL, Referer: s.URL + "/" + from}), standard, noRobots)
		equal(t, "page", o.wantFates("done=1").pages[0].Text(), from)
	}
}

func TestA304RefreshesTheEntry(t *testing.T) {
	s := serve(t, routes{"/": inTurn(
		ok(gzipped("page"), `ETag: "1"`, "Content-Encoding: gzip", "Set-Cookie: a=1"), reply(304, "", "Cache-Control: max-age=3600"),
	)})
	c := cache(t.TempDir())
	for _, counted := range []string{"firsthand", "revalidate", "hit"} {
		page := c.run(t, visiting(s.URL), standard, noRobots).wantFates("done=1").wantStats("httpcache/" + counted + "=1").pages[0]
		equal(t, counted, page.Text(), "page")
		equal(t, counted+" sets a cookie", page.Header["Set-Cookie"] != nil, counted == "firsthand")
	}
	equal(t, "validator", s.asked()[1].header.Get("If-None-Match"), `"1"`)
}

func TestTheCacheNeverStoresAPassword(t *testing.T) {
	const password = "hunter2&<"
	s := serve(t, routes{
		"/again":  ok(gzipped(`<input value="hunter2&amp;&lt;">`), "Content-Encoding: gzip"),
		"/bounce": moved(302, "/?echo=hunter2%26%3C"),
		"/debug":  func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header) },
		"*":       ok("welcome"),
	})
	var requests []*skitter.Request
	for _, path := range []string{"/login", "/again"} {
		for _, body := range []string{
			"user%5Bpassword%5D=hunter2%26%3C&user=ann", `{"user": "ann", "Password": "` + password + `"}`,
			"--b\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\n" + password + "\r\n--b--",
		} {
			requests = append(requests, &skitter.Request{Method: "POST", URL: s.URL + path, Body: []byte(body)})
		}
	}
	withUser := strings.Replace(s.URL, "//", "//ann:hunter2@", 1)
	sp := visiting(withUser+"/url", withUser+"/debug", s.URL+"/query?password=hunter2")
	sp.start = append(append(sp.start, requests...),
		&skitter.Request{URL: s.URL + "/bounce?pass=hunter2%26%3C", Options: skitter.Options{AllowStatus: []int{302}}})
	c := cache(t.TempDir())
	c.run(t, sp, noRobots).wantFates("done=10").wantStats("httpcache/store=5", "httpcache/uncacheable=5").wantLog("password is not cached")
	for path, text := range c.entries(t) {
		if strings.Contains(text, "hunter2") || strings.Contains(text, "YW5uOmh1bnRlcj") || !strings.HasSuffix(text, "welcome") {
			t.Errorf("%s holds %q", path, text)
		}
	}
}

func TestADamagedEntryIsAMiss(t *testing.T) {
	s, c := serve(t, routes{"/": ok("the whole page")}), cache(t.TempDir())
	c.run(t, visiting(s.URL), noRobots)
	for path, text := range c.entries(t) {
		for _, damaged := range []string{"", "{}", text[:len(text)-1], strings.Replace(text, "whole", "wrong", 1)} {
			if err := os.WriteFile(path, []byte(damaged), 0o600); err != nil {
				t.Fatal(err)
			}
			o := c.run(t, visiting(s.URL), noRobots).wantStats("httpcache/retrieve_error=1", "httpcache/store=1")
			equal(t, "page", o.pages[0].Text(), "the whole page")
		}
	}
	equal(t, "requests", len(s.asked()), 5)
}

func TestUnusableCachesAreRefused(t *testing.T) {
	dir := t.TempDir()
	wantRefused(t, "HTTPCACHE_ENABLED", offline)
	wantRefused(t, "no cache", offline, "HTTPCACHE_ENABLED=true", "HTTPCACHE_DIR="+dir)
	cache(dir).run(t, visiting("data:,"))
	if err := os.WriteFile(filepath.Join(dir, "test", "version"), []byte("2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRefused(t, `format "2"`, "HTTPCACHE_ENABLED=true", "HTTPCACHE_DIR="+dir)
}

// browser answers as the far end of the chain does for a page that is rendered.
type browser struct{}

func (browser) Download(_ context.Context, r *skitter.Request, _ skitter.Downloader) (*skitter.Response, error) {
	return &skitter.Response{
		URL: r.URL + "/routed", Status: 200, Header: http.Header{}, Body: []byte(r.Render.WaitFor),
		Rendered: true, Rendering: skitter.Rendering{Screenshot: []byte{0x89}},
	}, nil
}

func TestTheCacheKeepsRenderedPages(t *testing.T) {
	url, c := serve(t, nil).URL+"/app", cache(t.TempDir())
	sp := sending(&skitter.Request{URL: url, Render: &skitter.Render{WaitFor: "h1"}})
	sp.components = append(sp.components, skitter.NewDownloaderMiddleware("stand-in", 999, func(skitter.Crawler) (browser, error) { return browser{}, nil }))
	c.run(t, sp, noRobots).wantFates("done=1")
	sp.start = append(sp.start, &skitter.Request{URL: url}, &skitter.Request{URL: url, Render: &skitter.Render{WaitFor: "h2"}})
	page := c.run(t, sp, offline).wantFates("done=1 not_cached=2").pages[0]
	equal(t, "page", fmt.Sprintln(page.URL, page.Text(), page.Rendered, len(page.Rendering.Screenshot)), url+"/routed h1 true 1\n")
}
