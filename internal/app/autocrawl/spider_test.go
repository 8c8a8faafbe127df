package autocrawl_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/autocrawl"
)

// A site serves pages by their path and query. One that begins with ">" redirects.
type site struct {
	url   string
	mu    sync.Mutex
	pages map[string]string
}

func serve(t *testing.T, pages map[string]string) *site {
	s := &site{pages: pages}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch page, ok := s.pages[r.URL.RequestURI()]; {
		case !ok:
			http.NotFound(w, r)
		case strings.HasPrefix(page, ">"):
			http.Redirect(w, r, page[1:], http.StatusFound)
		default:
			if strings.Contains(r.URL.Path, "secret") {
				w.Header().Set("X-Robots-Tag", "noindex")
			}
			fmt.Fprint(w, strings.ReplaceAll(page, "SITE", s.url))
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) set(path, page string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = page
}

func story(head, subject string, links ...string) string {
	var nav strings.Builder
	for _, link := range links {
		fmt.Fprintf(&nav, "<a href=%q>link</a>", link)
	}
	return "<html>" + head + "<nav>" + nav.String() + "</nav><h1>Title</h1><p>This sentence is all that the page says about " + subject + ".</html>"
}

func canonical(path string) string { return `<link rel=canonical href="` + path + `">` }

// paths runs the spider, and returns the paths of its items in order of name.
func (s *site) paths(t *testing.T, spider *autocrawl.Spider, opts ...crawl.Option) string {
	t.Helper()
	var paths []string
	spider.URL = s.url + spider.URL
	for item, err := range crawl.Items[struct{ URL string }](t.Context(), spider, append(opts, crawl.LogTo(io.Discard))...) {
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, strings.TrimPrefix(item.URL, s.url))
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

func TestEachDocumentComesOnce(t *testing.T) {
	s := serve(t, map[string]string{
		"/":           story("", "home", "/a?utm=1", "/wrong", "/dead-canonical", "/copy", "/hidden", "/secret", "/closed", "/moved", "/data", "https://elsewhere.invalid/"),
		"/robots.txt": "Sitemap: SITE/map.xml",
		"/map.xml":    `<?xml version="1.0"?><urlset><url><loc>SITE/unlinked</loc></url></urlset>`,
		"/unlinked":   story("", "unlinked"),
		"/a?utm=1":    story(canonical("/a"), "a"),
		"/a":          story(canonical("/a"), "a"),
		"/moved":      ">/a",
		"/copy":       story("", "home"),
		"/wrong":      story(canonical("/"), "something else"),
		"/hidden":     story(`<meta name=ROBOTS content="max-snippet:5, NoIndex">`, "hidden", "/behind"),
		"/behind":     story(`<meta name=robots content="max-image-preview: none">`, "behind"),
		"/secret":     story("", "secret"),
		"/closed":     story(`<meta name=robots content=nofollow>`, "closed", "/never"),
		"/never":      story("", "never"),
		"/data":       `{"text": "This is no page, though it has a sentence."}`,

		"/dead-canonical": story(canonical("/gone"), "dead"),
	})
	if got, want := s.paths(t, &autocrawl.Spider{URL: "/", Crawl: true}), "/ /a /behind /closed /dead-canonical /unlinked /wrong"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := s.paths(t, &autocrawl.Spider{URL: "/hidden"}); got != "/hidden" {
		t.Errorf("one page gives %s", got)
	}
}

func TestAFolderBoundsTheCrawl(t *testing.T) {
	const product = `<html><h1>%s</h1><p class=price>$5.00</p><button>Add to cart</button><a href=/further>x</a>
<script type=application/ld+json>{"@type":"Product","name":"%[1]s","offers":{"price":"5.00","priceCurrency":"USD"}}</script></html>`
	s := serve(t, map[string]string{
		"/docs":        ">/docs/",
		"/docs/":       story("", "docs", "a", "/kettle"),
		"/docs/a":      story("", "a", "/docs/"),
		"/kettle":      fmt.Sprintf(product, "Kettle"),
		"/further":     fmt.Sprintf(product, "Toaster"),
		"/sitemap.xml": story("", "any path"),
	})
	for _, c := range []struct {
		spider *autocrawl.Spider
		want   string
	}{
		{&autocrawl.Spider{URL: "/docs/"}, "/docs/ /docs/a"},
		{&autocrawl.Spider{URL: "/docs"}, "/docs/ /docs/a"},
		{&autocrawl.Spider{URL: "/docs/a"}, "/docs/ /docs/a /further /kettle"},
		{&autocrawl.Spider{URL: "/docs/", Product: true}, "/kettle"},
	} {
		c.spider.Crawl = true
		if got := s.paths(t, c.spider); got != c.want {
			t.Errorf("%s: got %s, want %s", c.spider.URL, got, c.want)
		}
	}
}

func TestChangesAreByURL(t *testing.T) {
	s := serve(t, map[string]string{"/": story("", "home", "/a", "/b"), "/a": story("", "a"), "/b": story("", "b"), "/copy": story("", "b", "/b")})
	dir := t.TempDir()
	changes := filepath.Join(dir, "changes.jsonl")
	opts := []crawl.Option{crawl.Set("JOBDIR", filepath.Join(dir, "job")), crawl.Again(), crawl.Set("CHANGES_FILE", changes)}
	s.paths(t, &autocrawl.Spider{URL: "/", Crawl: true}, opts...)

	s.set("/", story("", "home", "/a", "/copy")) // the copy now comes before its original
	s.set("/a", story("", "news"))
	if got := s.paths(t, &autocrawl.Spider{URL: "/", Crawl: true}, opts...); got != "/ /a /b" {
		t.Errorf("the second run gives %s", got)
	}
	lines, err := os.ReadFile(changes)
	if want := `{"change":"changed","key":{"url":"` + s.url + `/a"}`; err != nil || strings.Count(string(lines), "\n") != 1 || !strings.HasPrefix(string(lines), want) {
		t.Errorf("got %s, %v", lines, err)
	}
}

func TestFieldsThatAPageMayLackRaiseNothing(t *testing.T) {
	const signed = `<html lang=en><meta name=author content="Ann Lee"><meta property=article:published_time content=2024-03-09>`
	paths := strings.Fields("/a /b /c /d /e /f /g /h /i /j /k /l /m /n /o /p /q /r /s /t /u /v /w /x /y /z")
	s := serve(t, map[string]string{})
	job := crawl.Set("JOBDIR", t.TempDir())
	for _, head := range []string{signed, ""} {
		for _, path := range append(paths, "/") {
			s.set(path, story(head, path, paths...))
		}
		result, err := crawl.Run(t.Context(), &autocrawl.Spider{URL: s.url + "/", Crawl: true}, job, crawl.Again(), crawl.LogTo(io.Discard))
		if err != nil {
			t.Fatal(err)
		}
		if checks := result.Checks; len(checks.Warnings)+len(checks.Alarms) > 0 || checks.Types[0].Items != 27 {
			t.Errorf("with the head %q: %+v", head, checks)
		}
	}
}
