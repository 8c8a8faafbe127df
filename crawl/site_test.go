package crawl_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/demo"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	goleak.VerifyTestMain(m)
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// shop crawls the demo shop.
type shop struct {
	Base string `arg:"base"`
	name string
}

type product struct {
	SKU string `json:"sku" skitter:"key"`
}

func newShop(t *testing.T, products int) *shop {
	return &shop{Base: serve(t, demo.Handler(products)), name: "shop"}
}

func (s *shop) Name() string                 { return s.name }
func (s *shop) Start(c *skitter.Start) error { return c.Visit(s.Base+"/page/1", s.List) }

func (s *shop) List(p *skitter.Page) error {
	p.Follow(p.CSS("nav.pages a"), s.List)
	p.Follow(p.CSS("li.product a"), s.Detail)
	return nil
}

func (s *shop) Detail(p *skitter.Page) error {
	p.Emit(product{p.CSS("p.sku").Text()})
	return nil
}

func shopLines(products int) []string {
	var want []string
	for id := 1; id <= products; id++ {
		want = append(want, fmt.Sprintf(`{"sku":%q}`, demo.ProductNumber(id).SKU))
	}
	return want
}

func sortedLines(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(slices.Values(strings.Fields(string(text))))
}

// script is a spider made of functions, with one page for each of its paths.
type script struct {
	base   string
	paths  []string
	config skitter.Config
	parse  skitter.Callback
	failed skitter.Callback
}

func (*script) Name() string             { return "script" }
func (s *script) Config() skitter.Config { return s.config }

func (s *script) Start(c *skitter.Start) error {
	for _, path := range s.paths {
		r := &skitter.Request{URL: s.base + path}
		if s.failed != nil {
			r.Errback = s.Failed
		}
		if err := c.Send(r); err != nil {
			return err
		}
	}
	return nil
}

func (s *script) Parse(p *skitter.Page) error {
	if s.parse == nil {
		return nil
	}
	return s.parse(p)
}

func (s *script) Failed(p *skitter.Page) error { return s.failed(p) }

// anyPage answers /status/N with that status, /to/PATH with a redirect to /PATH, and
// all else with its own path.
func anyPage(w http.ResponseWriter, r *http.Request) {
	var status int
	if to, ok := strings.CutPrefix(r.URL.Path, "/to/"); ok {
		http.Redirect(w, r, "/"+to, http.StatusFound)
	} else if _, err := fmt.Sscanf(r.URL.Path, "/status/%d", &status); err == nil {
		w.WriteHeader(status)
	} else {
		fmt.Fprint(w, r.URL.Path)
	}
}

// run returns the crawl's items as sorted JSON lines.
func (s *script) run(t *testing.T, opts ...crawl.Option) ([]string, *crawl.Result, error) {
	t.Helper()
	if s.base == "" {
		s.base = serve(t, http.HandlerFunc(anyPage))
	}
	var out strings.Builder
	base := []crawl.Option{crawl.Overwrite("-:jsonl"), crawl.Stdout(&out), crawl.Set("ROBOTSTXT_OBEY", false), crawl.Set("RETRY_BACKOFF_BASE", 0)}
	result, err := crawl.Run(t.Context(), s, append(base, opts...)...)
	return slices.Sorted(slices.Values(strings.Fields(out.String()))), result, err
}

func emitPath(p *skitter.Page) error {
	p.Emit(map[string]string{"p": p.Text()})
	return nil
}

func same[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
