package browser_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestAutoLeavesAPlainSiteAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/full": add + `<h1>Lamp</h1>`, "/empty": `<p>no script could fill this`})
	tr := tripTo(&skitter.Request{URL: s.URL + "/full"}, &skitter.Request{URL: s.URL + "/empty"})
	tr.parse = func(p *skitter.Page) error {
		p.Emit(map[string]string{"name": p.CSS("h1").Text(), "note": p.CSS(".note").Text()})
		return nil
	}
	tr.run(t, set{"RENDER": "auto", "BROWSER_URL": "", "BROWSER_PATH": filepath.Join(t.TempDir(), "absent")})
	if tr.err != nil || tr.result.Items != 2 {
		t.Errorf("error %v\n%s", tr.err, &tr.log)
	}
}

func TestAutoRendersOnlyTheKindThatNeedsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/list": add + `<a href=/p/1></a><a href=/p/2></a><a href=/p/3></a>`, "/p/": add + `<script>add(location.pathname)</script>`,
	})
	out := runRules(t, s, `
start_urls: [BASE/list]
pages:
  list: {follow: {css: a, to: product}}
  product: {fields: {name: li, url: {from: url}}}`, crawl.Set("RENDER", "auto"), crawl.Set("CONCURRENT_REQUESTS", 1))
	equal(t, "items", out.items, `{"name":"/p/1","url":"BASE/p/1"} {"name":"/p/2","url":"BASE/p/2"} {"name":"/p/3","url":"BASE/p/3"}`)
	equal(t, "downloads", fmt.Sprint(s.hits("/list"), s.hits("/p/1"), s.hits("/p/2"), s.hits("/p/3")), "1 2 1 1")
	equal(t, "rendered", out.Stats["render/page_count"], any(int64(3)))
}

func TestAPageThatMovesOnIsNotScrapedTwice(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/old": `<script>location.replace("/new")</script>`, "/new": `<h1>New</h1>`})
	tr := tripTo(&skitter.Request{URL: s.URL + "/old"}, &skitter.Request{URL: s.URL + "/new"}).run(t, set{"RENDER": "always"})
	equal(t, "fates", fmt.Sprint(tr.result.Fates), "map[done:1 duplicate:1]")
}

func TestTheCacheReplaysARenderedPage(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/page": add + `<script>fetch("/a.json").then((r) => r.json()).then(add)</script>`, "/a.json": `"fresh"`})
	r, dir := rendered(s.URL+"/page", skitter.Render{Capture: "."}), t.TempDir()
	tripTo(r).run(t, set{"HTTPCACHE_ENABLED": true, "HTTPCACHE_DIR": dir}).page(t)
	page := tripTo(r).run(t, set{"HTTPCACHE_ENABLED": true, "HTTPCACHE_DIR": dir, "BROWSER_URL": "", "BROWSER_PATH": filepath.Join(dir, "absent")}).page(t)
	equal(t, "page", fmt.Sprintf("%s %t %t %d", texts(page, "li"), page.Cached, page.Rendered, len(page.Captures())), "fresh true true 1")
	equal(t, "downloads", s.hits("/page")+s.hits("/a.json"), 2)
}

func TestAnIncrementalRenderedCrawl(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/p/": add + `<script>add(location.pathname)</script>`})
	// The list's document never changes; only what its script fetches does.
	s.HandleFunc("/list", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		if slices.Contains(r.Header["If-None-Match"], `"1"`) {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		write(w, "", `<body><script>fetch("/links").then((r) => r.text()).then((links) => document.body.innerHTML = links)</script>`)
	})
	s.HandleFunc("/links", func(w http.ResponseWriter, _ *http.Request) {
		write(w, "", strings.Join([]string{`<a href=/p/1></a>`, `<a href=/p/2></a>`}[:s.hits("/links")], ""))
	})
	const file = `
start_urls: [BASE/list]
pages:
  list: {render: true, follow: {css: a, to: product}}
  product: {render: true, fields: {name: li}}`
	opts := []crawl.Option{crawl.Set("DELTAFETCH_ENABLED", true), crawl.Set("JOBDIR", t.TempDir()), crawl.Again()}
	equal(t, "first run", runRules(t, s, file, opts...).items, `{"name":"/p/1"}`)
	equal(t, "second run", runRules(t, s, file, opts...).items, `{"name":"/p/2"}`)
	equal(t, "downloads of the old page", s.hits("/p/1"), 1)
}
