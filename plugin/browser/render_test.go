package browser_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
)

func TestContentBuiltByScript(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/app.js":     `fetch("/first.json").then((r) => r.json()).then((v) => fetch(v.next)).then((r) => r.json()).then((v) => v.names.forEach(add))`,
		"/first.json": `{"next": "/names.json"}`, "/names.json": `{"names": ["Ada", "Ёж"]}`,
	})
	s.HandleFunc("/shop", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/html; charset=windows-1252")
		w.Header().Set("X-Shop", "open")
		w.WriteHeader(http.StatusNonAuthoritativeInfo)
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		fmt.Fprint(zipped, "<!DOCTYPE html>"+add+"<h1>caf\xe9</h1><noscript><li>none</li></noscript><script src=/app.js></script>")
	})
	s.Handle("/old", http.RedirectHandler("/shop", http.StatusFound))
	page := visit(t, s.URL+"/old", skitter.Render{Capture: "names"})
	equal(t, "text", texts(page, "h1, li"), "café,Ada,Ёж")
	equal(t, "URL", page.URL, s.URL+"/shop")
	equal(t, "status", page.Status, http.StatusNonAuthoritativeInfo)
	equal(t, "header", page.Header.Get("X-Shop"), "open")
	equal(t, "rendered", page.Rendered, true)
	equal(t, "downloads of the page", s.hits("/shop"), 1)
	if captures := page.Captures(); len(captures) != 1 || captures[0].JSON("$.names[1]").Get() != "Ёж" {
		t.Errorf("captured %+v", page.Rendering.Captured)
	}
}

func TestWaits(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/late": add + `<script>
		setTimeout(() => add("one"), 400); setTimeout(() => { add("two"); window.app = {ready: true} }, 800)</script>`})
	for name, render := range map[string]skitter.Render{
		"css":      {WaitFor: "li + li"},
		"xpath":    {WaitFor: "//li[.='two']"},
		"function": {Actions: []skitter.Action{{WaitUntil: "() => app.ready"}, {WaitQuiet: true}, {Sleep: time.Millisecond}}},
	} {
		equal(t, name, texts(visit(t, s.URL+"/late", render), "li"), "one,two")
	}
}

func TestAPageWrittenAfterItLoaded(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/page": `<script>onload = () => setTimeout(() => document.write("<li>new"))</script>`})
	equal(t, "text", texts(visit(t, s.URL+"/page", skitter.Render{}), "li"), "new")
}

// feed serves five batches of two, and has the page ask for the next by calling more.
func feed(t *testing.T, page string) *site {
	s := newSite(t, map[string]string{"/feed": "<!DOCTYPE html>" + page + `<script>
		let next = 0, busy = false;
		async function more() {
			if (busy || next == 5) return;
			busy = true;
			list.insertAdjacentHTML("beforeend", await (await fetch("/batch?n=" + next++)).text());
			busy = false;
			if (next == 5) document.querySelector("button")?.remove();
		}
		more()</script>`})
	s.HandleFunc("/batch", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<li style="height: 500px">%[1]sa<li style="height: 500px">%[1]sb`, r.FormValue("n"))
	})
	return s
}

func TestLoadingMore(t *testing.T) {
	t.Parallel()
	const (
		onScroll = `<ul id=list></ul><script>onscroll = () => innerHeight + scrollY >= document.body.scrollHeight - 9 && more()</script>`
		sentinel = `<ul id=list></ul><p id=end>…</p><footer style="height: 2000px"></footer>
			<script>new IntersectionObserver(([e]) => e.isIntersecting && list.children.length && more()).observe(end)</script>`
		pane   = `<ul id=list style="height: 600px; overflow: auto" onscroll="scrollTop + clientHeight >= scrollHeight - 9 && more()"></ul>`
		button = `<ul id=list></ul><button onclick="more()">More</button>`
		banner = `<div style="position: fixed; inset: 0">Cookies?</div>`
	)
	for name, c := range map[string]struct {
		page   string
		action skitter.Action
		want   int
	}{
		"infinite scroll":    {onScroll, skitter.Action{Scroll: "body"}, 10},
		"with a limit":       {onScroll, skitter.Action{Scroll: "body", Limit: 1}, 4},
		"above a big footer": {sentinel, skitter.Action{Scroll: "body"}, 10},
		"in a pane":          {pane, skitter.Action{Scroll: "#list"}, 10},
		"load more":          {button, skitter.Action{Click: "button", Repeat: true}, 10},
		"once, covered":      {button + banner, skitter.Action{Click: "button"}, 4},
		"no button":          {"<ul id=list></ul>", skitter.Action{Click: "button", Repeat: true}, 2},
	} {
		page := visit(t, feed(t, c.page).URL+"/feed", skitter.Render{Actions: []skitter.Action{c.action}})
		equal(t, name, page.CSS("li").Len(), c.want)
	}
}

func TestAFormThatLeadsToAnotherPage(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/form": `<form method=post action=/search><input name=q value=old><input type=date name=day>
		<input name=empty value=old><select name=size><option>S<option value=l>Large</select><button>Go</button></form>`})
	s.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		http.Redirect(w, r, "/found?"+string(body), http.StatusSeeOther)
	})
	s.HandleFunc("/found", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Page", "found")
		write(w, "", "<title>Found</title>")
	})
	page := visit(t, s.URL+"/form", skitter.Render{Actions: []skitter.Action{
		{Select: "select", With: "Large"}, {Fill: "[name=day]", With: "2024-02-29"}, {Fill: "[name=empty]"},
		{Fill: "[name=q]", With: `é"'`}, {Press: "x"}, {Press: "enter"},
		{Evaluate: "async () => ({title: document.title, n: 2 ** 40})", As: "facts"}, {Evaluate: "const a = 1; undefined", As: "nothing"},
	}})
	equal(t, "URL", page.URL, s.URL+"/found?q=%C3%A9%22%27x&day=2024-02-29&empty=&size=l")
	equal(t, "header", page.Header.Get("X-Page"), "found")
	equal(t, "value", string(page.Rendering.Values["facts"]), `{"title":"Found","n":1099511627776}`)
	equal(t, "no value", string(page.Rendering.Values["nothing"]), "null")
}

func TestAPostIsRendered(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.HandleFunc("POST /quote", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		write(w, "", fmt.Sprintf("%s<script>add(%s)</script>", add, body))
	})
	r := rendered(s.URL+"/quote", skitter.Render{})
	r.Method, r.Body = http.MethodPost, []byte("6 * 7")
	equal(t, "text", texts(tripTo(r).run(t, nil).page(t), "li"), "42")
}

func TestMediaAndPictures(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/tall": `<!DOCTYPE html><body style="margin: 0; height: 2000px; background: #00f"><img src=/photo>`})
	visit(t, s.URL+"/tall", skitter.Render{})
	equal(t, "images loaded unasked", s.hits("/photo")+s.hits("/favicon.ico"), 0)

	got := visit(t, s.URL+"/tall", skitter.Render{Screenshot: true, PDF: true}).Rendering
	equal(t, "images loaded", s.hits("/photo") > 0, true)
	equal(t, "PDF", bytes.HasPrefix(got.PDF, []byte("%PDF-")), true)
	picture, err := png.Decode(bytes.NewReader(got.Screenshot))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "size", picture.Bounds().Size().String(), "(1280,2000)")
	red, _, blue, _ := picture.At(600, 1900).RGBA()
	equal(t, "blue at the foot", red == 0 && blue == 0xffff, true)
}

func TestFragmentsArePages(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/app": add + `<a href="#/a">a</a><a href="#/b">b</a><script src=/lib.js></script>`})
	s.HandleFunc("/lib.js", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		write(w, r.URL.Path, `add(location.hash + (localStorage.seen ?? "") + (sessionStorage.seen ?? "") + name + document.cookie);
			localStorage.seen = "local"; sessionStorage.seen = "session"; name = "name"; document.cookie = "a=1"`)
	})
	tr := tripTo(rendered(s.URL+"/app#/a", skitter.Render{}))
	var seen []string
	tr.parse = func(p *skitter.Page) error {
		seen = append(seen, texts(p.Response, "li"))
		p.Follow(p.CSS("a"), nil, skitter.WithRender(skitter.Render{}))
		return nil
	}
	tr.run(t, set{"COOKIES_ENABLED": false})
	equal(t, "pages, each with empty storage", strings.Join(seen, " "), "#/a #/b")
	equal(t, "downloads of the shared script", s.hits("/lib.js"), 1)
}

func TestWorkersAndFrames(t *testing.T) {
	t.Parallel()
	other := newSite(t, map[string]string{
		"/frame": `<script>fetch("/word.txt").then((r) => r.text()).then((w) => parent.postMessage(w, "*"))</script>`, "/word.txt": "frame",
	})
	s := newSite(t, map[string]string{
		"/page": add + `<script>new Worker("/worker.js").onmessage = onmessage = (e) => add(e.data)</script>
			<iframe src="` + other.elsewhere() + `/frame"></iframe>`,
		"/worker.js": `fetch("/word.txt").then((r) => r.text()).then(postMessage)`, "/word.txt": "worker",
	})
	words := visit(t, s.URL+"/page", skitter.Render{WaitFor: "li + li"}).CSS("li").Texts()
	equal(t, "words", strings.Join(slices.Sorted(slices.Values(words)), ","), "frame,worker")
	for _, header := range append(s.requests("/word.txt"), other.requests("/word.txt")...) {
		contains(t, header.Get("User-Agent"), "skitter")
	}
}

func TestALocalFile(t *testing.T) {
	t.Parallel()
	dir := filepath.ToSlash(t.TempDir())
	for name, text := range map[string]string{
		"page.html": add + `<script>add("built")</script><script src="near.js"></script><script src="file://` + dir + `/near.js"></script>`,
		"near.js":   `add("read")`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	page := visit(t, "file://"+dir+"/page.html", skitter.Render{})
	equal(t, "text", texts(page, "li"), "built")
	equal(t, "URL", page.URL, "file://"+dir+"/page.html")
}

func TestWhatIsNoPageNeedsNoBrowser(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/data.json": `{"a": 1}`})
	tr := tripTo(rendered(s.URL+"/data.json", skitter.Render{}), rendered(s.URL+"/gone", skitter.Render{WaitFor: "h1"}))
	tr.run(t, set{"BROWSER_URL": "", "BROWSER_PATH": filepath.Join(t.TempDir(), "absent")})
	equal(t, "JSON", tr.page(t).JSON("$.a").Get(), "1")
	equal(t, "HTTP errors", tr.stats.Int("fate/http_error"), 1)
}
