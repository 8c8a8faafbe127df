package browser_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestItemsAreNotGoneWhenAPagesDataFails(t *testing.T) {
	t.Parallel()
	const script = `<script>fetch("/data").then((r) => r.json()).then(add)</script>`
	s := newSite(t, map[string]string{"/alone": add + script, "/linked": add + `<a href="/about">about</a>` + script, "/about": "<p>"})
	var down atomic.Bool
	s.HandleFunc("/data", func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		write(w, ".json", "7")
	})
	for page, kind := range map[string]string{"/alone": "failed", "/linked": "invalid_item"} {
		dir := t.TempDir()
		changes := filepath.Join(dir, "changes.jsonl")
		run := func(fails bool) *trip {
			down.Store(fails)
			tr := tripTo(rendered(s.URL+page, skitter.Render{}))
			tr.parse = func(p *skitter.Page) error {
				p.Follow(p.CSS("a"), tr.Parse)
				for _, text := range p.CSS("li").Texts() {
					p.Emit(map[string]string{"n": text})
				}
				return nil
			}
			return tr.run(t, set{"JOBDIR": filepath.Join(dir, "job"), "CHANGES_FILE": changes, "RETRY_TIMES": 0}, crawl.Again())
		}
		equal(t, "items at first", run(false).result.Items, 1)
		tr := run(true)
		if text, _ := os.ReadFile(changes); strings.Contains(string(text), "gone") || !errors.Is(tr.err, crawl.ErrSpider) || len(tr.result.Problems) != 1 {
			t.Fatalf("%s: changes %q, error %v, problems %v", page, text, tr.err, tr.result.Problems)
		}
		equal(t, page, tr.result.Problems[0].Kind, kind)
		contains(t, tr.result.Problems[0].Message, "/data", "502")
	}
}

func TestAStartPageThatIsEmptyWithoutARefusedScriptFails(t *testing.T) {
	t.Parallel()
	cdn := newSite(t, map[string]string{"/lib.js": `add("cdn")`})
	s := newSite(t, map[string]string{"/page": add + `<h1>Lamps</h1><script src="` + cdn.elsewhere() + `/lib.js"></script>`})
	run := func(css string) *trip {
		parse := func(p *skitter.Page) error {
			p.Emit(map[string]string{"text": p.CSS(css).Text(), "note": p.CSS("aside").Text()})
			return nil
		}
		return (&trip{requests: []*skitter.Request{rendered(s.URL+"/page", skitter.Render{})}, domains: []string{"127.0.0.1"}, parse: parse}).run(t, nil)
	}
	run("li").ended(t, skitter.FateFailed, "lib.js", "RENDER_ALLOWED_DOMAINS")
	run("h1").ended(t, skitter.FateDone)
}
