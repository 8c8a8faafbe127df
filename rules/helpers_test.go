package rules_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/rules"
)

// A site is a loopback server that remembers what it was asked.
type site struct {
	*httptest.Server
	mu    sync.Mutex
	asked []string // "METHOD target body", but for robots.txt
}

func serve(t testing.TB, handler http.HandlerFunc) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.URL.Path != "/robots.txt" {
			s.mu.Lock()
			s.asked = append(s.asked, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body)))
			s.mu.Unlock()
		}
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// pages maps request targets to bodies, whose first characters give their type.
type pages map[string]string

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := p[r.RequestURI]
	switch {
	case !ok:
		http.NotFound(w, r)
		return
	case strings.HasPrefix(body, "{"), strings.HasPrefix(body, "["):
		w.Header().Set("Content-Type", "application/json")
	case strings.HasPrefix(body, "<?xml"):
		w.Header().Set("Content-Type", "application/xml")
	case strings.HasSuffix(r.URL.Path, ".csv"):
		w.Header().Set("Content-Type", "text/csv")
	default:
		w.Header().Set("Content-Type", "text/html")
	}
	io.WriteString(w, strings.ReplaceAll(body, "BASE", "http://"+r.Host))
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.asked))
}

type outcome struct {
	*crawl.Result
	items []string // sorted JSON lines, with BASE for the site's URL
	log   string
	err   error
}

// crawl runs a rule file, in which BASE stands for the site's URL.
func (s *site) crawl(t testing.TB, text string, opts ...crawl.Option) outcome {
	t.Helper()
	file, err := rules.Parse("test.yaml", []byte(strings.ReplaceAll(text, "BASE", s.URL)))
	if err != nil {
		t.Fatal(err)
	}
	var out, log bytes.Buffer
	var o outcome
	o.Result, o.err = crawl.Run(t.Context(), file.Spider(),
		append([]crawl.Option{crawl.Append("-:jsonl"), crawl.Stdout(&out), crawl.LogTo(&log)}, opts...)...)
	o.items = slices.Sorted(strings.Lines(strings.ReplaceAll(out.String(), s.URL, "BASE")))
	for i, line := range o.items {
		o.items[i] = strings.TrimSuffix(line, "\n")
	}
	o.log = log.String()
	return o
}

// wantItems checks that the crawl ended well, with these items in any order.
func (o outcome) wantItems(t testing.TB, want ...string) {
	t.Helper()
	if o.err != nil {
		t.Errorf("the crawl failed: %v\n%s", o.err, o.log)
	}
	wantLines(t, "items", o.items, want...)
}

func wantLines(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("%s:\n%s\nwant:\n%s", what, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func args(pairs ...string) crawl.Option {
	given := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		given[pair[0]] = pair[1]
	}
	return crawl.Args(given)
}
