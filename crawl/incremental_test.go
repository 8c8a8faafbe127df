package crawl_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/rules"
)

// A nightly is a site that tests edit, and a job that crawls it again and again.
// A page is words: "/path" is a link, "sku=price" an item, "!500" its status, and
// ">/path" a redirect.
type nightly struct {
	t         *testing.T
	base, dir string
	spider    skitter.Spider // at first the nightly itself

	mu    sync.Mutex
	pages map[string]string
	sent  []string // the paths that were answered in full
}

func newNightly(t *testing.T, pages map[string]string) *nightly {
	n := &nightly{t: t, dir: t.TempDir(), pages: pages}
	n.base, n.spider = serve(t, n), n
	return n
}

func (n *nightly) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	text, status := n.pages[r.URL.Path], http.StatusNotFound
	tag := fmt.Sprintf(`"%d"`, crc32.ChecksumIEEE([]byte(text)))
	switch _, err := fmt.Sscanf(text, "!%d", &status); {
	case err == nil || text == "":
		w.WriteHeader(status)
	case text[0] == '>':
		http.Redirect(w, r, text[1:], http.StatusFound)
	case r.Header.Get("If-None-Match") == tag:
		w.WriteHeader(http.StatusNotModified)
	default:
		n.sent = append(n.sent, r.URL.Path)
		w.Header().Set("ETag", tag)
		fmt.Fprint(w, text)
	}
}

func (*nightly) Name() string                    { return "nightly" }
func (*nightly) Config() skitter.Config          { return skitter.Config{Key: []string{"sku"}} }
func (n *nightly) Start(c *skitter.Start) error  { return c.Visit(n.base+"/", n.List) }
func (n *nightly) Product(p *skitter.Page) error { return n.List(p) }

func (n *nightly) List(p *skitter.Page) error {
	for word := range strings.FieldsSeq(p.Text()) {
		switch sku, price, _ := strings.Cut(word, "="); {
		case strings.HasPrefix(word, "/p/"):
			_ = p.Visit(word, n.Product)
		case word[0] == '/':
			_ = p.Visit(word, n.List)
		case price == "":
			p.Drop(errors.New("no price"))
		default:
			p.Emit(map[string]string{"sku": sku, "price": price, "at": time.Now().String()})
		}
	}
	return nil
}

type night struct {
	changes, sent string
	result        *crawl.Result
	err           error
}

func (n *nightly) run(edits map[string]string, opts ...crawl.Option) night {
	n.t.Helper()
	n.mu.Lock()
	maps.Copy(n.pages, edits)
	n.sent = nil
	n.mu.Unlock()
	path := filepath.Join(n.dir, "changes.jsonl")
	_ = os.Remove(path) // a bad run would leave it
	result, err := crawl.Run(n.t.Context(), n.spider, append([]crawl.Option{
		crawl.Set("JOBDIR", filepath.Join(n.dir, "job")), crawl.Again(), crawl.Set("CHANGES_FILE", path), crawl.Set("CHANGES_IGNORE_FIELDS", "at"),
		crawl.Set("RETRY_ENABLED", false), crawl.Set("MAX_FAILED_SHARE", 1),
	}, opts...)...)
	if result == nil || errors.Is(err, crawl.ErrSystem) {
		n.t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	var changes []string
	for line := range strings.Lines(string(text)) {
		var c struct {
			Change         string
			Key, Item, Was map[string]string
			Fields         []string
		}
		must(n.t, json.Unmarshal([]byte(line), &c))
		changes = append(changes, strings.TrimSpace(fmt.Sprintf("%s %s=%s %s %s", c.Change, c.Key["sku"], c.Item["price"], strings.Join(c.Fields, ","), c.Was["price"])))
	}
	slices.Sort(changes)
	slices.Sort(n.sent)
	return night{strings.Join(changes, "; "), strings.Join(n.sent, " "), result, err}
}

func (n *nightly) want(got, want string) {
	n.t.Helper()
	if got != want {
		n.t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func smallShop(t *testing.T) *nightly {
	return newNightly(t, map[string]string{"/": "/p/a /p/b /p/c /p/d", "/p/a": "a=1", "/p/b": "b=2", "/p/c": "c=3", "/p/d": "d=4"})
}

func TestChangesAreExactlyWhatChanged(t *testing.T) {
	n := smallShop(t)
	n.want(n.run(nil).changes, "new a=1; new b=2; new c=3; new d=4")
	n.want(n.run(map[string]string{"/": "/p/a /p/b /p/d /p/e", "/p/e": "e=5", "/p/b": "b=20", "/p/d": "!500"}).changes,
		"changed b=20 price 2; gone c=3; new e=5")
	n.want(n.run(nil).changes, "")
	// The page that failed for two runs is not new, and can still change or go.
	n.want(n.run(map[string]string{"/p/d": "d=40", "/p/a": "a"}).changes, "changed d=40 price 4")
	n.want(n.run(map[string]string{"/p/a": "!410", "/p/e": " "}).changes, "gone a=1; gone e=5")
}

func TestItemsBehindAFailedListingAreNotGone(t *testing.T) {
	n := newNightly(t, map[string]string{
		"/": "/hats/1 /shoes/1", "/hats/1": "a=1 b=1 /hats/2", "/hats/2": "c=1 /hats/3", "/hats/3": "/p/d", "/p/d": "d=1", "/shoes/1": "x=1 y=1",
	})
	n.run(nil)
	// b may have moved to the page that failed; y cannot have.
	got := n.run(map[string]string{"/hats/1": "a=1 /hats/2", "/hats/2": "!503", "/shoes/1": "x=1"})
	n.want(got.changes, "gone y=1")
	if unseen := got.result.Stats["changes/unseen"]; unseen != int64(3) {
		t.Errorf("%v unseen", unseen)
	}
	n.want(n.run(map[string]string{"/hats/2": "c=1"}).changes, "gone b=1; gone d=1")
}

func TestChangesAreAgainstTheLastGoodRun(t *testing.T) {
	n := smallShop(t)
	n.run(nil, crawl.Set("CHANGES_FILE", ""))
	bad := n.run(map[string]string{"/p/a": "a=10", "/p/b": "!500"}, crawl.Set("MAX_FAILED_SHARE", 0))
	if !errors.Is(bad.err, crawl.ErrSpider) {
		t.Fatal(bad.err)
	}
	n.want(bad.changes, "")
	n.want(n.run(map[string]string{"/": "!404"}).changes, "")
	n.want(n.run(map[string]string{"/": "/p/a /p/b /p/c", "/p/b": "b=2"}, crawl.Set("CLOSESPIDER_PAGECOUNT", 2)).changes, "changed a=10 price 1")
	n.want(n.run(nil).changes, "gone d=4")

	path := filepath.Join(n.dir, "again.jsonl")
	_, err := crawl.Run(t.Context(), n, crawl.Set("JOBDIR", filepath.Join(n.dir, "job")), crawl.Set("CHANGES_FILE", path), crawl.Set("CHANGES_IGNORE_FIELDS", "at"))
	must(t, err)
	first, _ := os.ReadFile(filepath.Join(n.dir, "changes.jsonl"))
	second, _ := os.ReadFile(path)
	n.want(string(second), string(first))
}

func TestAnUnchangedPageCostsA304AndStillCounts(t *testing.T) {
	n := smallShop(t)
	n.run(nil)
	for _, price := range []string{"21", "22"} {
		got := n.run(map[string]string{"/p/b": "b=" + price})
		n.want(got.sent, "/p/b")
		if got.result.Items != 4 || got.result.Stats["conditional/unchanged"] != int64(4) {
			t.Errorf("%+v", got.result)
		}
	}
	kept, _ := filepath.Glob(filepath.Join(n.dir, "job", "pages", "*"))
	if len(kept) != 2 {
		t.Fatalf("the pages of these runs are kept: %v", kept)
	}
	// What a crash has torn or garbled is downloaded again.
	text, _ := os.ReadFile(kept[1])
	text[60] ^= 1
	must(t, os.WriteFile(kept[1], text[:len(text)-1], 0o600))
	if got := n.run(nil); got.changes != "" || len(strings.Fields(got.sent)) != 2 {
		t.Errorf("%+v", got)
	}
	n.want(n.run(nil, crawl.Set("CONDITIONAL_ENABLED", false)).sent, "/ /p/a /p/b /p/c /p/d")
}

func TestAPageThatIsPutBackToAnOlderVersionIsDownloaded(t *testing.T) {
	var year atomic.Int64
	n := newNightly(t, map[string]string{})
	n.base = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		modified := time.Date(int(year.Load()), 1, 1, 0, 0, 0, 0, time.UTC)
		http.ServeContent(w, r, "", modified, strings.NewReader(fmt.Sprint("a=", modified.Year())))
	}))
	year.Store(2021)
	n.want(n.run(nil).changes, "new a=2021")
	year.Store(2020)
	n.want(n.run(nil).changes, "changed a=2020 price 2021")
	if got := n.run(nil); got.changes != "" || got.result.Stats["conditional/unchanged"] == nil {
		t.Errorf("%+v", got)
	}
}

func TestDeltaFetch(t *testing.T) {
	n := newNightly(t, map[string]string{
		"/": "/list/1", "/list/1": "x=1 /p/a /p/old /p/bad /list/2", "/list/2": "y=1",
		"/p/a": "a=1", "/p/old": ">/p/moved", "/p/moved": "m=1", "/p/bad": "good=1 bad",
	})
	run := func(edits map[string]string, opts ...crawl.Option) night {
		return n.run(edits, append(opts, crawl.Set("DELTAFETCH_ENABLED", true), crawl.Set("CONDITIONAL_ENABLED", false))...)
	}
	run(nil)
	// Listings, even the last, and a page that lost an item are fetched again.
	got := run(map[string]string{"/list/2": "y=1 /p/b", "/p/b": "b=1", "/p/bad": "good=1 bad=1"})
	n.want(got.sent, "/ /list/1 /list/2 /p/b /p/bad")
	n.want(got.changes, "new b=1; new bad=1")
	if got.result.Fates[skitter.FateSkipped] != 2 {
		t.Errorf("%v", got.result.Fates)
	}
	n.want(run(nil).sent, "/ /list/1 /list/2")
	n.want(run(nil, crawl.Set("DELTAFETCH_CALLBACKS", "List")).sent, "/")
	const all = "/ /list/1 /list/2 /p/a /p/b /p/bad /p/moved"
	n.want(run(nil, crawl.Set("DELTAFETCH_EXPIRATION_SECS", "1ns")).sent, all)
	got = run(nil, crawl.Set("DELTAFETCH_RESET", true))
	n.want(got.sent, all)
	n.want(got.changes, "")
}

func TestDeltaFetchRepeatsABadRun(t *testing.T) {
	n, delta := smallShop(t), crawl.Set("DELTAFETCH_ENABLED", true)
	n.run(map[string]string{"/p/d": "!500"}, delta, crawl.Set("MAX_FAILED_SHARE", 0))
	n.want(n.run(map[string]string{"/p/d": "d=4"}, delta).changes, "new a=1; new b=2; new c=3; new d=4")
}

func TestEachRunMayHaveItsOwnChangeFile(t *testing.T) {
	n := smallShop(t)
	for run, want := range []int{4, 0} {
		n.run(nil, crawl.Set("CHANGES_FILE", filepath.Join(n.dir, "nights", "%(name)s-%(run)02d.jsonl")))
		text, err := os.ReadFile(filepath.Join(n.dir, "nights", fmt.Sprintf("nightly-%02d.jsonl", run+1)))
		if err != nil || strings.Count(string(text), "\n") != want {
			t.Errorf("run %d: %s, %v", run+1, text, err)
		}
	}
}

func TestIncrementalCrawlsAreCheckedBeforeTheyBegin(t *testing.T) {
	changesTo := func(name string) []crawl.Option {
		return []crawl.Option{crawl.Set("CHANGES_FILE", name), crawl.Set("JOBDIR", t.TempDir())}
	}
	for want, opts := range map[string][]crawl.Option{
		"DELTAFETCH_ENABLED remembers": {crawl.Set("DELTAFETCH_ENABLED", true)},
		"--changes compares":           {crawl.Set("CHANGES_FILE", "c.jsonl")},
		"cannot write":                 changesTo(filepath.Join(os.DevNull, "c.jsonl")),
		"c.csv: it is one plain file":  changesTo("c.csv"),
		".gz: it is one plain file":    changesTo("c.jsonl.gz"),
		`did you mean "time"`:          changesTo("%(tyme)s.jsonl"),
		"is a feed too":                append(changesTo("c.jsonl"), crawl.Overwrite("./c.jsonl")),
	} {
		if _, err := crawl.New(&nightly{}, opts...); !errors.Is(err, crawl.ErrUsage) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChangesOfItemsFromSeveralPages(t *testing.T) {
	const spider = `
name: stock
start_urls: ["BASE/"]
key: [sku]
pages:
  list:
    follow: a.next
    each: li
    fields: {sku: a}
    then: {css: a, to: product}
  product:
    fields: {seller: a}
    then: {css: a, to: seller}
  seller:
    fields: {price: {css: b, required: REQUIRED}}
`
	list := func(skus ...string) (page string) {
		for _, sku := range skus {
			page += fmt.Sprintf("<li><a href=/p/%s>%[1]s</a></li>", sku)
		}
		return page
	}
	const next = "<a class=next href=/list/2></a>"
	for _, required := range []string{"true", "false"} {
		pages := map[string]string{"/": list("1", "2", "3") + next, "/list/2": list("4", "5"), "/seller/1": "<b>1</b>", "/seller/5": "<b>5</b>"}
		for sku, seller := range map[string]string{"1": "1", "2": "1", "3": "1", "4": "1", "5": "5"} {
			pages["/p/"+sku] = "<a href=/seller/" + seller + ">s</a>"
		}
		n := newNightly(t, pages)
		file, err := rules.Parse("stock.yaml", []byte(strings.NewReplacer("BASE", n.base, "REQUIRED", required).Replace(spider)))
		must(t, err)
		n.spider = file.Spider()
		n.run(nil)
		// 4 is behind the list that failed, though its seller's page was read for others.
		n.want(n.run(map[string]string{"/list/2": "!500"}).changes, "")
		// One product's failure says nothing of another.
		n.want(n.run(map[string]string{"/": list("1", "2") + next, "/list/2": list("4", "5"), "/p/2": "!500"}).changes, "gone 3=1")
		n.want(n.run(map[string]string{"/p/2": pages["/p/1"], "/seller/5": "!500"}).changes, "")
		if got := n.run(map[string]string{"/seller/5": "!404"}); required == "false" {
			n.want(got.changes, "changed 5= price 5")
		}
	}
}

func TestItemsBehindALoneFailedPageAreNotGone(t *testing.T) {
	n := newNightly(t, map[string]string{"/": "/index/1", "/index/1": "/hats", "/hats": "a=1 /p/b", "/p/b": "b=1"})
	n.run(nil)
	n.want(n.run(map[string]string{"/": "/index/2", "/index/2": "!500"}).changes, "")
}
