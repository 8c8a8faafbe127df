package crawl_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/spiders"
)

// The page has 4 KB, and each callback makes over 50 KB of it.
func TestAPageThatYieldsTooMuchFailsWhole(t *testing.T) {
	var links strings.Builder
	for i := range 100 {
		fmt.Fprintf(&links, `<a href="?%d">some text</a>`, i)
	}
	body := `<base href="/` + strings.Repeat("b", 1000) + `">` + strings.Repeat("<div>", 200) + links.String()
	repeat := func(n int, yield func(*skitter.Page)) skitter.Callback {
		return func(p *skitter.Page) error {
			for range n {
				yield(p)
			}
			return nil
		}
	}
	for name, parse := range map[string]skitter.Callback{
		"many items":    repeat(300, func(p *skitter.Page) { p.Emit(struct{}{}) }),
		"many drops":    repeat(300, func(p *skitter.Page) { p.Drop(nil) }),
		"many requests": repeat(300, func(p *skitter.Page) { _ = p.Visit("/status/204", nil) }),
		"many writes":   repeat(300, func(p *skitter.Page) { p.State.Add("n", 1) }),
		"long keys":     repeat(20, func(p *skitter.Page) { p.State.Add(body, 1) }),
		"long values":   repeat(20, func(p *skitter.Page) { p.State.Set("text", body) }),
		"a shared text": repeat(20, func(p *skitter.Page) { p.Emit(struct{ Text string }{body}) }),
		"long links":    repeat(1, func(p *skitter.Page) { p.Links(p.CSS("a")) }),
		"link rules":    spiders.LinkRules{{ProcessLinks: func([]spiders.Link) []spiders.Link { return nil }}}.Follow,
		"nested matches": repeat(1, func(p *skitter.Page) {
			var texts []string
			_ = p.ScanFrom(p.CSS("div"), &texts)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			s := &script{paths: []string{"/large", "/small"}, parse: func(p *skitter.Page) error {
				p.Emit(map[string]int{"size": len(p.Body)})
				if len(p.Body) == 0 {
					return nil
				}
				return parse(p)
			}}
			s.base = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				if r.URL.Path == "/large" {
					fmt.Fprint(w, body)
				}
			}))
			items, result, err := s.run(t, crawl.Set("SCRAPER_MAX_OUTPUT_SIZE", 50_000))
			if !errors.Is(err, crawl.ErrSpider) || !strings.Contains(err.Error(), "over 50000 bytes of items, requests and state; select less, or raise SCRAPER_MAX_OUTPUT_SIZE") {
				t.Fatal(err)
			}
			wantFates(t, result, fates{skitter.FateDone: 1, skitter.FateCallbackError: 1})
			same(t, "items", items, []string{`{"size":0}`})
		})
	}
}

func TestAPageReadsItsOwnWritesAsTheyStand(t *testing.T) {
	s := &script{paths: []string{"/"}, parse: func(p *skitter.Page) error {
		var seen []int
		look := func() {
			n := -1
			_, _ = p.State.Get("n", &n)
			seen = append(seen, n)
		}
		look()
		p.State.Add("n", 2)
		p.State.Add("other", 50)
		p.State.Add("n", 3)
		look()
		p.State.Set("n", 10)
		look()
		p.State.Add("n", 1)
		look()
		p.Output().State[4].Add = 7
		look()
		p.Emit(map[string]any{"seen": seen})
		return nil
	}}
	items, _, err := s.run(t)
	must(t, err)
	same(t, "items", items, []string{`{"seen":[-1,5,10,11,17]}`})
}

func TestAWriteThatSomeStoreCouldNotKeepFailsItsPage(t *testing.T) {
	for words, write := range map[string]func(*skitter.State){
		"the key is over 64 KiB": func(s *skitter.State) { s.Add(strings.Repeat("k", 64<<10+1), 1) },
		"the key is not UTF-8":   func(s *skitter.State) { s.Set("caf\xe9", 1) },
	} {
		s := &script{paths: []string{"/"}, parse: func(p *skitter.Page) error {
			p.Emit(map[string]int{"n": 1})
			write(p.State)
			return nil
		}}
		if items, _, err := s.run(t); len(items) > 0 || err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %d items and %v", words, len(items), err)
		}
	}
}

func TestProblemsAreBoundedAndAllCounted(t *testing.T) {
	s := &script{paths: []string{"/"}, parse: func(p *skitter.Page) error {
		for i := range 230 {
			p.Drop(fmt.Errorf("%c%c %s", 'a'+i/26, 'a'+i%26, strings.Repeat("x", 3000)))
		}
		return nil
	}}
	_, result, _ := s.run(t)
	counted := 0
	for _, problem := range result.Problems {
		counted += int(problem.Count)
		if len(problem.Message) > 2100 {
			t.Errorf("a message has %d bytes", len(problem.Message))
		}
	}
	if len(result.Problems) != 201 || counted != 230 {
		t.Errorf("%d kinds count %d errors", len(result.Problems), counted)
	}
}

func TestAnItemThatContainsItselfIsNotSearchedForEver(t *testing.T) {
	s := &script{paths: []string{"/"}, parse: func(p *skitter.Page) error {
		item := map[string]any{}
		item["self"] = item
		p.Emit(item)
		return nil
	}}
	if _, _, err := s.run(t, crawl.Set("FILES_STORE", t.TempDir())); err == nil || !strings.Contains(err.Error(), "nested more than 1000 deep") {
		t.Error(err)
	}
}
