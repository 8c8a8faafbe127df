package markdown_test

import (
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/skitter/skitter/internal/extract/markdown"
	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

func convert(page string) string {
	n, _ := selector.ParseHTML(page).Node()
	return markdown.From(n, markdown.Options{Resolve: weburl.NewBase("https://a.example/docs/page", nil).Resolve})
}

// render reads Markdown with a parser that we did not write.
func render(t *testing.T, text string) selector.Selection {
	var out strings.Builder
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := parser.Convert([]byte(text), &out); err != nil {
		t.Fatal(err)
	}
	return selector.ParseHTML("<body>" + out.String()).CSS("body")
}

func TestFrom(t *testing.T) {
	for _, c := range [][2]string{
		{`<h1>A <i>b</i></h1><p>c<br>d<br><br>e<hr><h3>C #</h3>`, "# A *b*\n\nc  \nd\n\ne\n\n---\n\n### C \\#"},
		{`<h2><a href="#x">Title</a><a href="#x">¶</a></h2>`, "## Title"},
		{`<p><b> a </b><b>b</b><b>c</b> <del>d</del> 2<sup>10</sup>`, "**a** **bc** ~~d~~ 2<sup>10</sup>"},
		{`a<b>"b"</b>c`, `a"b"c`},
		{`<ul><li>a<ul><li>b</ul><li><p>c<p>d</ul>e`, "- a\n  - b\n- c\n\n  d\n\ne"},
		{`<ol start=9><li>a<li><pre>x

y</pre></ol>`, "9. a\n10. ```\n    x\n\n    y\n    ```"},
		{`<blockquote><p>a<ul><li>b</ul></blockquote>`, "> a\n>\n> - b"},
		{`<div class="admonition note"><p class=admonition-title>Note<p>a</div>`, "> **Note**\n>\n> a"},
		{`<dl><dt>Term<dd>Meaning<dt class="sig py">f(<em>*a</em>)<a href="#f">¶</a><dd>Calls.</dl>`, "**Term**\n\nMeaning\n\n`f(*a)`\n\nCalls."},
		{"<pre><code class=language-go>a := `\n```\n</code></pre>", "````go\na := `\n```\n````"},
		{`<div class="highlight-python3 notranslate"><div class=highlight><pre><span class=linenos>1</span>x &lt; 1</pre></div></div>`, "```python3\nx < 1\n```"},
		{`<pre class="brush: js;"><div>a</div><div>b</div><button>Copy</button></pre>`, "```js\na\nb\n```"},
		{`<table><tr><td class=linenos><pre>1</pre><td><pre>x</pre></table>`, "```\nx\n```"},
		{"<code>a`b</code> <code>`</code>", "``a`b`` `` ` ``"},
		{`Go!<a href="../a b(1)">there</a>`, `Go\![there](https://a.example/a%20b\(1\))`},
		{`<a href="javascript:go()">a</a> <a href=" JaVa&#9;script:go()">b</a> <a href="/x"></a>`, "a b"},
		{`<img src=blank.gif data-srcset="s.png 1x, l.png 2x">`, "![](https://a.example/docs/l.png)"},
		{`<a href=/p><img src="data:," data-src=i.png alt="[i]"><h2>T</h2></a>`, "[![\\[i\\]](https://a.example/docs/i.png)](https://a.example/p)\n\n## [T](https://a.example/p)"},
		{`<p># a *b* &lt;i> [c](d) snake_case _e_ &amp;amp; R&amp;D 1 &lt; 2<p>1. f<p>- g`, "\\# a \\*b\\* \\<i> \\[c\\](d) snake_case \\_e\\_ \\&amp; R&D 1 < 2\n\n1\\. f\n\n\\- g"},
		{`a<script>b</script><p hidden>c</p><noscript>d</noscript><select><option>e</select>`, "a"},
		{
			`<table><caption>Sales</caption><tr><th>Region<th>Year<th>Sum<tr><td rowspan=2>North<td>2023<td>1<tr><td>2024<td><code>a|b</code><tr><td colspan=2>Total<td><p>3<p>4</table>`,
			"Sales\n\n| Region | Year | Sum |\n| --- | --- | --- |\n| North | 2023 | 1 |\n| North | 2024 | `a\\|b` |\n| Total | Total | 3<br>4 |",
		},
		{`<table><tr><th rowspan=2>Who<th colspan=2>2024<tr><th>Q1<th>Q2<tr><td>a<td>1<td>2</table>`, "| Who | 2024 Q1 | 2024 Q2 |\n| --- | --- | --- |\n| a | 1 | 2 |"},
		{`<table><tr><td>a<td>b<tr><td>c<td>d</table>`, "|  |  |\n| --- | --- |\n| a | b |\n| c | d |"},
		{`<table><tr><td><h1>Layout</h1><td>b</table>`, "# Layout\n\nb"},
	} {
		if got := convert(c[0]); got != c[1] {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s", c[0], got, c[1])
		}
	}
}

func letters(s selector.Selection) string { return strings.Join(strings.Fields(s.Text()), "") }

// Random nestings of tags around text that looks like markup must render as the same text, in no new kind of element.
func TestTextStaysText(t *testing.T) {
	tags := strings.Fields(`b i del code a sup p p br li ul ol blockquote h2 pre dt span hr`)
	texts := append(strings.Fields("a b é 字 。 1 1. 2) * ** _ __ ` ``` ~ ~~~ # - --- + = > < <b> <!-- & amp; &#35; [ ] ( ) ! : | \\ \" . € http://x.example/"), " ", " ", " ", "\n", "    ")
	random := rand.New(rand.NewPCG(1, 2))
	var fill func(page *strings.Builder, depth int)
	fill = func(page *strings.Builder, depth int) {
		for range 1 + random.IntN(4) {
			if depth == 0 || random.IntN(2) == 0 {
				page.WriteString(html.EscapeString(texts[random.IntN(len(texts))]))
				continue
			}
			tag := tags[random.IntN(len(tags))]
			fmt.Fprintf(page, "<%s>", strings.Replace(" "+tag+" ", " a ", ` a href="/a_(b"`, 1)[1:])
			fill(page, depth-1)
			fmt.Fprintf(page, "</%s>", tag)
		}
	}
	failures := 0
	for i := 0; i < 5_000 && failures < 8; i++ {
		var page strings.Builder
		page.WriteString("<body>")
		if i%4 == 0 {
			page.WriteString("<table><tr><th>h<th>i<tr><td>j<td>")
		}
		fill(&page, 3)
		source, text := selector.ParseHTML(page.String()), convert(page.String())
		back := render(t, text)
		if letters(back) != letters(source) {
			failures++
			t.Errorf("%q\nas %q\nreads %q", page.String(), text, back.Text())
		}
		for made, from := range map[string]string{"h1,img,script": "h1", "h2": "h2", "li": "li", "blockquote": "blockquote", "a": "a", "table": "table", "hr": "hr", "code": "code,pre"} {
			if back.CSS(made).Len() > 0 && source.CSS(from).Len() == 0 {
				failures++
				t.Errorf("%q\nas %q\ngains %s", page.String(), text, made)
			}
		}
	}
}

func TestPythonManualKeepsItsWordsAndStructure(t *testing.T) {
	for _, name := range []string{"library/json.html", "library/re.html", "tutorial/controlflow.html", "reference/lexical_analysis.html"} {
		page, err := os.ReadFile(filepath.Join(testenv.PythonDocs(t), name))
		if err != nil {
			t.Fatal(err)
		}
		source := selector.ParseHTML(string(page)).CSS("[role=main]")
		back := render(t, convert(source.Get()))
		if letters(back) != strings.ReplaceAll(letters(source), "¶", "") {
			t.Errorf("%s: the text changed", name)
		}
		for _, query := range []string{"h1", "h2", "h3", "pre", "li:not(td li)", "table", "td"} {
			if got, want := back.CSS(query).Len(), source.CSS(query).Len(); got != want {
				t.Errorf("%s: %d of %s, want %d", name, got, query, want)
			}
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	for name, page := range map[string]string{
		"quotations": strings.Repeat("<blockquote>a", 20_000),
		"lists":      strings.Repeat("<ul><li>a", 20_000),
		"bare lists": strings.Repeat("<ul>a", 20_000),
		"tables":     strings.Repeat("<table><tr><td>a<td>b<tr><td>", 5_000),
		"spans":      "<table>" + strings.Repeat("<tr><td rowspan=0 colspan=1000>a<td>b", 5_000),
		"one link":   `<a href="/` + strings.Repeat("x", 4000) + `">` + strings.Repeat("<div>a</div>", 5_000),
	} {
		text := convert(page)
		if len(text) > 10*len(page) || strings.Count(text, "a") < 5_000 {
			t.Errorf("%s: %d bytes give %d, with %d of the words", name, len(page), len(text), strings.Count(text, "a"))
		}
	}
}

func FuzzFrom(f *testing.F) {
	f.Add(`<ul><li><b>a<a href=x>[</a></b><table><tr><td rowspan=2>|<td><pre>b</pre><tr><td>&lt;script></table>`)
	f.Fuzz(func(t *testing.T, page string) {
		if text := convert(page); render(t, text).CSS("script,style,iframe,div").Len() > 0 {
			t.Errorf("text became HTML: %q", text)
		}
	})
}
