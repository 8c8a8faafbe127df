package html

import (
	"regexp"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/base/tree"
)

// FuzzParse checks the promises of a tree on any input.
func FuzzParse(f *testing.F) {
	for _, c := range outlines {
		f.Add(c.src, false)
	}
	f.Fuzz(func(t *testing.T, src string, scripting bool) {
		d := Parse(src, Options{Scripting: scripting})
		if d.LocalName(d.RootElement()) != "html" || int(d.End(tree.Root)) != d.Len() {
			t.Fatal("the tree has no html element at its top")
		}
		for n := tree.Root + 1; n < d.End(tree.Root); n++ {
			if parent := d.Parent(n); parent >= n || d.End(n) > d.End(parent) || parent != n-1 && d.Parent(d.PrevSibling(n)) != parent {
				t.Fatalf("node %d is out of order", n)
			}
			if next := d.NextSibling(n); d.Kind(n) == tree.TextNode && (d.Data(n) == "" || next != tree.None && d.Kind(next) == tree.TextNode) {
				t.Fatalf("text %d is empty or next to another", n)
			}
		}
	})
}

// pieces are what FuzzAgainstOracle builds pages from, a byte for each. This
// reaches far more of the tree builder than random text does.
var pieces = func() []string {
	list := []string{"x", " ", "\n", "&amp;", "&not", "<!--c-->", "<", "<a href=x>", "<b class=y>", "<input type=hidden>", "<br/>"}
	for tag := range strings.FieldsSeq(`a b i nobr font p div span li ul dd dt h1 h2 pre button form table caption colgroup col
		tbody tr td th object ruby rt rb hr br img input textarea title style script meta head body html
		select option optgroup svg math mi desc x-y`) {
		list = append(list, "<"+tag+">", "</"+tag+">")
	}
	return list
}()

// oracleErrs matches pages on which x/net/html may depart from the standard. For
// the same reason pieces has no frameset, noscript or template.
var oracleErrs = regexp.MustCompile(`(?s)` + strings.Join([]string{
	`<pre>.*>\n`,      // it drops a line feed that comes late
	`<caption>.*<th>`, // it leaves the caption open
	// It takes foreign elements for HTML ones of the same name.
	`<(svg|math)>.*<(html|caption|colgroup|tbody|tr|td|th|select|optgroup|option|rb|rt)>`,
	// It keeps a formatting element open that is over three deep in a misnested one.
	`(<(a|b|i|nobr|font)\b.*){2}(<[a-z].*){4}`,
}, "|"))

func FuzzAgainstOracle(f *testing.F) {
	f.Add([]byte("a page of pieces"), false)
	f.Add([]byte{13, 21, 0, 14, 45, 57, 7, 46, 0}, true)
	f.Fuzz(func(t *testing.T, choices []byte, scripting bool) {
		var page strings.Builder
		for _, c := range choices[:min(len(choices), 60)] {
			page.WriteString(pieces[int(c)%len(pieces)])
		}
		src, opts := page.String(), Options{Scripting: scripting}
		if oracleErrs.MatchString(src) {
			return
		}
		want, err := dumpOracle(src, opts)
		if got := dump(Parse(src, opts), tree.Root); err == nil && got != want {
			t.Fatalf("%q\ngot:\n%swant:\n%s", src, got, want)
		}
	})
}
