package killtest_test

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skitter/skitter/internal/test/killtest"
)

const (
	storedProducts = 10
	storedRules    = `name: teas
start_urls: [http://teas.test/]
key: [sku]
pages:
  list:
    follow: {css: a, to: tea}
  tea:
    fields: {sku: h1, price: p.price}
    contracts: [{url: "http://teas.test/3", scrapes: [sku, price]}]
`
)

// A teaShop is a project, and a site with validators in which old reads as new.
type teaShop struct {
	t           *testing.T
	dir, proxy  string
	notModified atomic.Int64
}

func newTeaShop(t *testing.T, fixture, old, edited string) *teaShop {
	s := &teaShop{t: t, dir: t.TempDir()}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := fmt.Appendf(nil, `<h1>T%s</h1><p class=price>%[1]s.50</p>`, r.URL.Path[1:])
		for n := 0; n < storedProducts && r.URL.Path == "/"; n++ {
			page = fmt.Appendf(page, `<a href=/%d></a>`, n)
		}
		page = bytes.ReplaceAll(page, []byte(old), []byte(edited))
		tag := fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(page))
		if r.Header.Get("If-None-Match") == tag {
			s.notModified.Add(1)
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("ETag", tag)
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write(page)
	}))
	t.Cleanup(site.Close)
	s.proxy = site.URL
	if fixture != "" {
		replaceFolder(t, s.dir, fixture)
	}
	return s
}

func (s *teaShop) run(status int, command string) *killtest.Process {
	s.t.Helper()
	return killtest.Start(s.t, s.dir, proxyEnv(s.proxy), strings.Fields(command)...).Expect(status)
}

// A fixture here is a project with all that skitter keeps beside a job's queue: the HTTP cache,
// a baseline, recordings, the known items and the pages kept for conditional requests.
// When one of those formats changes, add a fixture and keep the old.
func TestWhatAProjectStoredStillOpens(t *testing.T) {
	if *update {
		storeProject(t, filepath.Join("testdata", "project1"))
	}
	for _, fixture := range fixturesOf(t, "project") {
		s := newTeaShop(t, fixture, "price", "amount")
		if got := s.run(0, "crawl teas -s HTTPCACHE_ENABLED=true -s HTTPCACHE_IGNORE_MISSING=true -s CHECK_ENABLED=false -o -:jsonl").Stdout(); strings.Count(got, `.50"`) != storedProducts {
			t.Errorf("%s: the cache gave\n%s", fixture, got)
		}
		s.run(0, "check --offline")
		s.run(1, "crawl teas").Expect(1, "down from 100%", "p.amount")

		s = newTeaShop(t, fixture, "3.50", "4.25")
		got := s.run(0, "crawl teas -s JOBDIR=job --again --changes -").Stdout()
		if strings.Count(got, "\n") != 1 || !strings.Contains(got, `"was":{"price":"3.50"}`) || s.notModified.Load() < storedProducts {
			t.Errorf("%s: %d pages were not modified, and the changes are\n%s", fixture, s.notModified.Load(), got)
		}
	}
}

func storeProject(t *testing.T, path string) {
	s := newTeaShop(t, "", "price", "price")
	for _, err := range []error{
		os.WriteFile(filepath.Join(s.dir, "skitter.yaml"), []byte("CHECK_DIR: checks\nHTTPCACHE_DIR: ./httpcache\n"), 0o666),
		os.Mkdir(filepath.Join(s.dir, "spiders"), 0o777),
		os.WriteFile(filepath.Join(s.dir, "spiders", "teas.yaml"), []byte(storedRules), 0o666),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	s.run(0, "crawl teas -s HTTPCACHE_ENABLED=true")
	s.run(0, "crawl teas -s JOBDIR=job --changes -")
	s.run(0, "check --record")
	replaceFolder(t, path, s.dir)
}
