package xml

import (
	stdxml "encoding/xml"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/internal/test/testenv"
)

// dump writes a tree as name{uri}[attributes](children), with text in quotes.
func dump(d *tree.Document, parent tree.ID) string {
	var nodes []string
	for n := d.FirstChild(parent); n != tree.None; n = d.NextSibling(n) {
		switch d.Kind(n) {
		case tree.TextNode:
			nodes = append(nodes, "'"+d.Data(n)+"'")
		case tree.CommentNode:
			nodes = append(nodes, "!"+d.Data(n))
		case tree.ProcInstNode:
			nodes = append(nodes, "?"+d.LocalName(n)+"="+d.Data(n))
		default:
			var attrs []string
			_, own := d.Declarations(n)
			for _, x := range own {
				attrs = append(attrs, "@"+x.Prefix+"="+x.URI)
			}
			for a, end := d.Attrs(n); a < end; a++ {
				attrs = append(attrs, wrap("", d.AttrPrefix(a), ":")+d.AttrLocalName(a)+wrap("{", d.AttrNamespace(a), "}")+"="+d.AttrValue(a))
			}
			name := wrap("", d.Prefix(n), ":") + d.LocalName(n) + wrap("{", d.Namespace(n), "}")
			nodes = append(nodes, name+wrap("[", strings.Join(attrs, ","), "]")+wrap("(", dump(d, n), ")"))
		}
	}
	return strings.Join(nodes, " ")
}

func wrap(before, s, after string) string {
	if s == "" {
		return ""
	}
	return before + s + after
}

var cases = []struct{ src, want string }{
	{``, ``},
	{`only text`, ``},
	{"<?xml version='1.0'?>\n<?s a?>\n<!--c--><a b = 'c>'> <d/></a >\n", `?s=a !c a[b=c>](' ' d)`},
	{`<a>x<![CDATA[<&amp;]]]>y<![CDATA[]]></a>`, `a('x<&amp;]y')`},
	{"<a b='1\r\n2\t3&#10;'>x\r\ny\rz&#13;</a>", "a[b=1 2 3\n]('x\ny\nz\r')"},
	{`<größe é="ü">中</größe>`, `größe[é=ü]('中')`},

	// References.
	{`<a>&lt;&gt;&amp;lt;&apos;&quot;&#233;&#x20AC;</a>`, `a('<>&lt;'"é€')`},
	{`<a b="?x&copy=1&amp;y">AT&T &eacute;&notit; &nope; &; &#; &#0; &#xD800;&</a>`, "a[b=?x&copy=1&y]('AT&T é&notit; &nope; &; &#; &#0; \ufffd&')"},
	{`<!DOCTYPE a [<!-- it's --><!ENTITY n "u:]>"><!ENTITY m '&n;x'><!ENTITY n "late">]><!--c--><a xmlns="&n;">&m;</a>`, `!c a{u:]>}[@=u:]>]('u:]>x')`},
	{`<!DOCTYPE a SYSTEM "a.dtd" [<!ENTITY e SYSTEM "a.txt"><!ENTITY % p "x">]><a>&e;&p;</a>`, `a('&e;&p;')`},
	{`<!DOCTYPE a [<!ENTITY e "&e;">]><a>&e;</a>`, `a('&e;')`},

	// Namespaces.
	{`<a p:x="1" x="2" xmlns="d" xmlns:p="u"><p:b xmlns:p="v"/><p:c xml:lang="en"/><e xmlns=""/></a>`,
		`a{d}[@=d,@p=u,p:x{u}=1,x=2](p:b{v}[@p=v] p:c{u}[xml:lang{` + xmlNamespace + `}=en] e[@=])`},
	{`<a><b xmlns:p="u"/><p:c p:d="1"/></a>`, `a(b[@p=u] p:c[p:d=1])`},

	// Repairs.
	{`<a>1 < 2 <3 <= </ <</a>`, `a('1 < 2 <3 <= </ <')`},
	{`<a>x</b>y</></a></a>`, `a('xy')`},
	{`<a><b>x</a><c/>`, `a(b('x')) c`},
	{`<a><B>x</b>y</a>`, `a(B('x') 'y')`},
	{`<a><i>1<i>2</i><i><t>3<i>4</a>`, `a(i('1') i('2') i(t('3')) i('4'))`},
	{`<a><i>1<i>2</i></i><b></a>`, `a(i('1' i('2')) b)`},
	{`<a><i><b><i>x</b></a>`, `a(i(b(i('x'))))`},
	{`<a>x<br>y<img src=u/v>z<br>w</br></a>`, `a('x' br 'y' img[src=u/v] 'z' br('w'))`},
	{`<a b=1 b=2 c d="e"f='g' h=i/>`, `a[b=1,c=,d=e,f=g,h=i]`},
	{`<a><b c="x>1</b><b c="y<z">2</b></a>`, `a(b[c=x]('1') b[c=y<z]('2'))`},
	{`<a><b<c/></b</a>`, `a(b(c))`},
	{`<a><b>x<![CDATA[y`, `a(b('xy'))`},
	{`<?xml version="1.0"><a><?p q?></a>`, `a(?p=q)`},
	{"\ufeff\nNotice: x\n<?xml version='1.0'?><a/>junk", `a`},
	{`<br /><b>Warning</b>: x in <b>f.php</b><?xml version="1.0"?><a/>`, `a`},
	{`<a/><?xml version="1.0"?><b/>`, `a b`},
}

func TestParse(t *testing.T) {
	for _, c := range cases {
		d, _ := Parse(c.src)
		if got := dump(d, tree.Root); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.src, got, c.want)
		}
	}
}

func TestWellFormedPagesReadAsInTheStandardLibrary(t *testing.T) {
	for _, name := range []string{"pages/feed.xml", "pages/sitemap.xml"} {
		src, err := os.ReadFile(testenv.Cases(t, name))
		if err != nil {
			t.Fatal(err)
		}
		var want, got []stdxml.Name
		var text strings.Builder
		for decoder := stdxml.NewDecoder(strings.NewReader(string(src))); err == nil; {
			var next stdxml.Token
			next, err = decoder.Token()
			switch next := next.(type) {
			case stdxml.StartElement:
				want = append(want, next.Name)
			case stdxml.CharData:
				text.Write(next)
			}
		}
		d, _ := Parse(string(src))
		for n := range d.End(tree.Root) {
			if d.Kind(n) == tree.ElementNode {
				got = append(got, stdxml.Name{Space: d.Namespace(n), Local: d.LocalName(n)})
			}
		}
		if !slices.Equal(got, want) || strings.TrimSpace(d.Text(tree.Root)) != strings.TrimSpace(text.String()) {
			t.Errorf("%s differs: %s", name, dump(d, tree.Root))
		}
	}
}

func TestEntityBombIsCutShort(t *testing.T) {
	var src strings.Builder
	src.WriteString(`<!DOCTYPE a [<!ENTITY e0 "lol">`)
	for i := range 12 {
		fmt.Fprintf(&src, `<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
	}
	src.WriteString("]><a>&e12;&amp;end</a>")
	d, _ := Parse(src.String())
	text := d.Text(tree.Root)
	if len(text) > 2*baseExpansion || !strings.HasPrefix(text, "lollol") || !strings.HasSuffix(text, "&end") {
		t.Errorf("got %d bytes: %.20s", len(text), text)
	}
}

func TestAnyDepth(t *testing.T) {
	const depth = 100_000
	d, _ := Parse(strings.Repeat("<a>", depth) + "x" + strings.Repeat("</b>", depth) + strings.Repeat("</a>", depth))
	if d.Len() != depth+2 || d.Parent(depth+1) != depth || d.Text(tree.Root) != "x" {
		t.Errorf("got %d nodes", d.Len())
	}
}

func TestRecords(t *testing.T) {
	for _, c := range []struct{ src, name, want string }{
		{`<f xmlns="d" xmlns:p="u"><t>x</t><g xmlns:p="v"><i p:a="1">y</i></g><p:i/></f>`, "i", `i{d}[@=d,@p=v,p:a{v}=1]('y') | p:i{u}[@=d,@p=u]`},
		{`<f><i/><p:i/><q:i/></f>`, "p:i", `p:i`},
		{`<!DOCTYPE f [<!ENTITY e "x">]><f><i>&e;<i/></i></f>`, "i", `i('x' i)`},
		{`<f><i>1<i>2<i>3</i></f>`, "i", `i('1') | i('2') | i('3')`},
		{`<i>1</i>`, "i", `i('1')`},
		{`<f><i>1</i><i><t>2`, "i", `i('1') | the XML ends inside <t>: it was cut short, so records may be missing`},
	} {
		var got []string
		for d, err := range Records(c.src, c.name) {
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, dump(d, tree.Root))
			}
		}
		if got := strings.Join(got, " | "); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.src, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c.src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		d, _ := Parse(src)
		var want []string
		for n := tree.Root + 1; n < d.End(tree.Root); n++ {
			if d.Kind(n) == tree.TextNode && (d.Data(n) == "" || d.Parent(n) == tree.Root) {
				t.Fatalf("text node %d is empty or outside the root", n)
			}
		}
		for n := tree.Root + 1; n < d.End(tree.Root); n++ {
			if d.Kind(n) == tree.ElementNode && d.LocalName(n) == "i" {
				want, n = append(want, d.Text(n)), d.End(n)-1
			}
		}
		if strings.Contains(src, "ENTITY") {
			return // text outside records spends the budget in Parse alone
		}
		for record, err := range Records(src, "i") {
			if err != nil {
				return
			}
			if len(want) == 0 || record.Text(tree.Root) != want[0] {
				t.Fatalf("record %s, want %q", dump(record, tree.Root), want)
			}
			want = want[1:]
		}
		if len(want) > 0 {
			t.Fatalf("records %q are missing", want)
		}
		for range Records(src, "i") {
			break // a further yield would panic
		}
	})
}

var feed = `<rss xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>` + strings.Repeat(`
<item><title>Fees &amp; dues</title><link>https://example.com/n/1</link><guid isPermaLink="false">n-1</guid>
<dc:creator>Harbour office</dc:creator><description><![CDATA[<p>Keep clear of the quay.</p>]]></description></item>`, 5000) + `</channel></rss>`

func BenchmarkParse(b *testing.B) {
	b.SetBytes(int64(len(feed)))
	for b.Loop() {
		_, _ = Parse(feed)
	}
}

func BenchmarkRecords(b *testing.B) {
	b.SetBytes(int64(len(feed)))
	for b.Loop() {
		for _, err := range Records(feed, "item") {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}

func BenchmarkStandardLibraryTokens(b *testing.B) {
	b.SetBytes(int64(len(feed)))
	for b.Loop() {
		decoder := stdxml.NewDecoder(strings.NewReader(feed))
		for _, err := decoder.Token(); err == nil; {
			_, err = decoder.Token()
		}
	}
}

// BenchmarkHostile shows linear time: a pattern's MB/s is about the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{"<a>", "<a><b></c>", "<?a >", "<a b='", "<a b='<'c", "&", "&a", "<", "<!a '", " a=b", "x<![CDATA[y]]>", "<i xmlns:p='u'>"} {
		for _, size := range []int{1 << 17, 1 << 20} {
			src := "<r>" + strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(src)))
				for b.Loop() {
					_, _ = Parse(src)
				}
			})
		}
	}
}
