package article_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/extract/article"
	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/schema"
	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/selector"
)

// prose returns paragraphs that begin with a word to look for.
func prose(word string, n int) string {
	return strings.Repeat("<p>"+word+" goes on for long enough to be taken for running text, as the paragraphs of a real page do, and then it ends.</p>", n)
}

const menu = `<div><a href=/>Home</a> <a href=/news>NO news</a> <a href=/about>About us</a></div>`

// Every word that begins with YES must be in the text, and none that begins with NO.
func TestText(t *testing.T) {
	teasers := func(word string) string {
		return strings.Repeat(`<div><h3><a href=/other>`+word+` the title of another page</a></h3><p>What that page is about, in a sentence.</div>`, 4)
	}
	for name, page := range map[string]string{
		"news": menu + `<h1>NO headline</h1><div><div>NO 3 May</div>` + prose("YES", 6) + `<div class=shareBar>NO share</div><h2>YES2</h2>` + prose("YES3", 2) +
			`<h2>NO related</h2><ul><li><a href=/a>NO link</a><li><a href=/b>Another</a></ul></div><aside>` + prose("NO", 2) + `</aside>`,
		"long comments":       `<h1>T</h1><div>` + prose("YES", 3) + `</div><div id=comments>` + prose("NO", 30) + `</div>`,
		"wrapped in a form":   `<form>` + menu + `<div class=sidebar-layout><h1>T</h1>` + prose("YES", 8) + `</div><div class=sidebar>` + prose("NO", 1) + `</div></form>`,
		"page builder":        `<h1>T</h1><div>` + strings.Repeat(`<div class=builder-widget>`+prose("YES", 1)+`</div>`, 8) + `</div>`,
		"only in noscript":    `<div id=app></div><noscript>` + prose("YES", 8) + `</noscript>`,
		"hidden and folded":   `<div>` + prose("YES", 6) + `<p style="display: none">NO</p><p hidden>NO</p><div class=accordion-panel hidden>` + prose("YES2", 1) + `</div></div>`,
		"body in chunks":      `<div><div class=c>` + prose("YES", 30) + `</div><div class=ad>NO</div><div class=c>` + prose("YES2", 1) + `</div></div>`,
		"summary":             `<meta name=description content="YES goes on for long enough to be taken for running text"><header><h1>T</h1>` + prose("YES", 1) + `</header><div>` + prose("YES2", 20) + `</div>`,
		"caption":             `<div>` + prose("YES", 3) + `<div><img src=a.png><span>NO, by a photographer</span></div>` + prose("YES2", 3) + `</div>`,
		"teasers":             `<h1>T</h1><div>` + prose("YES", 8) + teasers("NO") + `</div>`,
		"listing":             menu + `<main><h1>T</h1>` + teasers("YES") + `</main><footer>NO</footer>`,
		"the next story":      `<article><h1>T</h1>` + prose("YES", 12) + `</article><div><article>` + prose("NO", 4) + `</article></div>`,
		"sections with ids":   `<section id=t><h1>T</h1>` + prose("YES", 8) + `<section id=comments><h2>YES2</h2><pre><span class=comment># YES3</span></pre></section></section>`,
		"Chinese":             menu + `<div><p>YES 这是一段足够长的正文，用来说明中文的句子不需要空格也可以被识别出来。</div>`,
		"a short post":        `<main><article><h1>T</h1><div><p>YES, a photo.<ul><li>Taken in May<li>By the sea</ul></div></article><div id=comments>` + prose("NO", 9) + `</div></main>`,
		"a blog's front page": `<h1>T</h1><div>` + strings.Repeat(`<article><header><h2><a href=/p>YES post</a></h2></header>`+prose("YES2", 9)+`</article>`, 3) + `</div>`,
		"a question":          `<link rel=canonical href=/questions/1><h1>T</h1><div class=question>` + prose("YES", 1) + `</div><ul>` + strings.Repeat(`<li class=answer>`+prose("YES2", 3), 9) + `</ul>`,
		"a forum": `<link rel=canonical href=/forum/t/1><h1>T</h1><div>` + strings.Repeat(`<div class=comment><div>NO Posts: 12</div><div class=message>`+prose("YES", 2)+`</div></div>`, 3) +
			`<div class=comment><div>NO</div><div class=message>YES2 thanks</div></div></div>`,
	} {
		got := article.Find(selector.ParseHTML(page), "").Text()
		for _, word := range []string{"YES", "YES2", "YES3"} {
			if strings.Contains(page, word) && !strings.Contains(got, word) {
				t.Errorf("%s: %s is missing from %q", name, word, got)
			}
		}
		if strings.Contains(got, "NO") {
			t.Errorf("%s: clutter in %q", name, got)
		}
	}
}

func TestLayoutOfText(t *testing.T) {
	a := article.Find(selector.ParseHTML(`<h1>A *title*</h1><p>One <b>long</b>er sentence that is
		prose.<br>Two.<ul><li>a<li>b</ul><table><tr><td>1<td><p>2<tr><td>3<td>4</table><figure><img src=i.png><figcaption>Seen</figcaption></figure><pre>x
  y</pre>`), "")
	if got, want := a.Text(), "One longer sentence that is prose.\nTwo.\n\na\nb\n\n1\t2\n3\t4\n\nx\n  y"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := a.Markdown(nil); !strings.HasPrefix(got, "# A \\*title\\*\n\nOne **long**er") || !strings.Contains(got, "![](i.png)\n\nSeen") {
		t.Errorf("got %q", got)
	}
}

func TestMetadata(t *testing.T) {
	for page, want := range map[string]string{
		``: "|||",
		`<html lang=pt_br><title>Story | Site</title><meta name=author content="Ana Lima"><meta property=article:published_time content=2024-05-03T10:00:00+02:00>`: "Story|Ana Lima|2024-05-03T10:00:00+02:00|pt-BR",
		`<title>A thread - Site</title><h1>Site</h1><h2>A thread</h2>`:                                                                                    "A thread|||",
		`<h1>T<a href=#t>¶</a></h1><p class=byline>By Jo Bloggs | Reporter</p><span class=date>3 May 2024</span>`:                                         "T|Jo Bloggs|2024-05-03|",
		`<h1>T</h1><div id=comments><b class=author>Troll</b><time datetime=2024-05-04>x</time></div>`:                                                    "T|||",
		`<meta property=article:author content=https://social.example/jo><meta name=date content=0001-01-01>`:                                             "|||",
		`<script type=application/ld+json>{"@type":"NewsArticle","datePublished":"2024-05-03","author":[{"@type":"Person","name":"A B"},"C D"]}</script>`: "|A B, C D|2024-05-03|",
	} {
		root := selector.ParseHTML(page + prose("Text", 3))
		a, data := article.Find(root, ""), schema.Read(root, nil)
		if got := strings.Join([]string{a.Title(), a.Author(data), a.Published(data, convert.Hints{}), a.Language("")}, "|"); got != want {
			t.Errorf("%s\ngot %s, want %s", page, got, want)
		}
	}
}

// Documentation is all content: hardly a word of it may be lost, and no navigation may come in.
func TestPythonManual(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(testenv.PythonDocs(t), "*", "*.html"))
	var found, wanted float64
	for i, name := range names {
		if i%8 != 0 && filepath.Base(name) != "index.html" {
			continue
		}
		page, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		root := selector.ParseHTML(string(page))
		a := article.Find(root, "")
		o := compare(words(a.Title()+" "+a.Text()), words(root.CSS("[role=main]").Text()))
		found, wanted = found+o.both, wanted+o.want
		if o.both < 0.75*o.want || o.got-o.both > 2 {
			t.Errorf("%s: %.0f of its %.0f words, and %.0f others", name, o.both, o.want, o.got-o.both)
		}
	}
	if !(found > 0.99*wanted) {
		t.Errorf("%.0f of %.0f words in all", found, wanted)
	}
}

// shapes are the parts of pages that would make a careless stage quadratic.
var shapes = map[string]string{
	"paragraphs": prose("A", 1),
	"nested":     `<div class=post><h2>A</h2><img src=a>` + prose("A", 1),
	"clutter":    `<div class="sidebar comment"><time>A</time>` + prose("A", 1),
	"pictures":   `<span><img src=a>`,
	"headings":   `<h1>A<span>`,
}

// BenchmarkGrowth should show about the same MB/s at both sizes.
func BenchmarkGrowth(b *testing.B) {
	for name, shape := range shapes {
		for _, size := range []int{200_000, 2_000_000} {
			page := strings.Repeat(shape, size/len(shape))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(page)))
				for b.Loop() {
					readAll(page)
				}
			})
		}
	}
}

func readAll(page string) (text, markdown string) {
	root := selector.ParseHTML(page)
	a, data := article.Find(root, ""), schema.Read(root, nil)
	a.Author(data)
	a.Published(data, convert.Hints{})
	return a.Text(), a.Markdown(nil)
}

func FuzzFind(f *testing.F) {
	for _, shape := range shapes {
		f.Add(shape + shape)
	}
	f.Add(`<frameset><frame></frameset>`)
	f.Add(`<link rel=canonical href=/forum/>` + menu + `<table><tr><td class=a>` + prose("A", 1) + `<td class=a>b</table>`)
	f.Fuzz(func(t *testing.T, page string) {
		if text, _ := readAll(page); len(text) > 3*len(page) {
			t.Errorf("%d bytes give %d", len(page), len(text))
		}
	})
}
