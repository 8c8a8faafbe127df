package selector_test

import (
	"testing"

	"github.com/skitter/skitter/selector"
)

// article is a page of about 35 KB, with the scripts, icons and menus of a real one.
var article = `<!doctype html><html lang="en"><head><title>Tides</title><script>` + repeat("if (n < #) seen.push('<i>#</i>');\n", 150) +
	`</script></head><body><nav><ul>` +
	repeat(`
	<li class="entry entry-#"><a href="/topic/#?from=nav&amp;n=#" data-event-label="nav"><svg viewBox="0 0 8 8"><path d="M0 0h8v8z"/></svg> Topic #</a></li>`, 60) +
	`</ul></nav><main><h1 class="headline">Spring &amp; neap tides</h1><table><tr><th>Author<td>Harbour office<tr><th>Words<td>1200</table>` +
	repeat(`
	<section id="s#"><h2>Part #</h2><p>`+repeat("The water rises twice a day, and falls as often. ", 7)+`See <a href="/note/#">note #</a>.</p></section>`, 45) +
	`</main></body></html>`

// BenchmarkPage is what a spider does with a page: parse it, and take fields, text and links.
func BenchmarkPage(b *testing.B) {
	b.SetBytes(int64(len(article)))
	b.ReportAllocs()
	for b.Loop() {
		page := selector.ParseHTML(article)
		title := page.CSS("h1.headline", selector.FirstOnly()).Text()
		words := page.XPath("//th[. = 'Words']/following-sibling::td", selector.FirstOnly()).Text()
		parts, links := page.CSS("section > h2").Texts(), page.CSS("a::attr(href)").GetAll()
		if title == "" || words != "1200" || len(parts) != 45 || len(links) != 105 {
			b.Fatal(title, words, len(parts), len(links))
		}
	}
}

func BenchmarkText(b *testing.B) {
	body := selector.ParseHTML(article).CSS("main > section")
	b.ReportAllocs()
	for b.Loop() {
		body.Texts()
	}
}
