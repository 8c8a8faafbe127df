package html

import (
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/base/tree"
)

// outline writes the children of parent on one line, as name[attributes](children).
func outline(d *tree.Document, parent tree.ID) string {
	var parts []string
	for n := d.FirstChild(parent); n != tree.None; n = d.NextSibling(n) {
		part := d.LocalName(n)
		switch d.Kind(n) {
		case tree.TextNode:
			part = "'" + d.Data(n) + "'"
		case tree.CommentNode:
			part = "!" + d.Data(n)
		}
		for a, end := d.Attrs(n); a < end; a++ {
			part += "[" + d.AttrLocalName(a) + "=" + d.AttrValue(a) + "]"
		}
		if inside := outline(d, n); inside != "" {
			part += "(" + inside + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

// A want that does not start at html is what a plain body holds.
var outlines = []struct{ src, want string }{
	{"", "html(head body)"},
	{"\ufeff<!--a--><title>&lt;b></title></head> <meta>x</html><!--z-->", "!a html(head(title('<b>') meta) ' ' body('x')) !z"},
	{"<html a=1><body b=2><html a=3 c=4><body d>", "html[a=1][c=4](head body[b=2][d=])"},
	{"<frameset><frame>x</frameset>", "html(head frameset(frame))"},
	{"<noscript><link></noscript><noscript><p>x", "html(head(noscript(link) noscript) body(p('x')))"},

	{`<P Z=1 a = 'b c' z=2 d/ e="f"g=h/>`, "p[z=1][a=b c][d=][e=f][g=h/]"},
	{"a\r\nb\rc\x00 < d <3 </> <?x><!-->", "'a\nb\nc < d <3  ' !?x !"},
	{`<a href="?a&copy=1&amp;b&lt">&copy=1&#128;&#xD800;&nGt;`, "a[href=?a&copy=1&b<]('©=1€\ufffd≫⃒')"},
	{"<p a\x00='\x00&lt;'>", "p[a\ufffd=\ufffd<]"},
	{"x<p a='", "'x'"},
	{"<pre>\n\na</pre><textarea>\n<b>&lt;</textarea>", "pre('\na') textarea('<b><')"},
	{"x<script><!--<script></script>--></script >y", "'x' script('<!--<script></script>-->') 'y'"},
	{"<span>a</spans>b</SPAN>c<blockquote>d</blockquote>e", "span('ab') 'c' blockquote('d') 'e'"},

	{"<p>a<div>b</p></br>", "p('a') div('b' p br)"},
	{"<ul><li>a<li><div>b<li>c</ul><dl><dt>d<dd>e", "ul(li('a') li(div('b')) li('c')) dl(dt('d') dd('e'))"},
	{"<h1>a<h2>b</h1>c", "h1('a') h2('b') 'c'"},
	{"<form a><div><form b></form>x</div>y", "form[a=](div('x')) 'y'"},
	{"<select><option>a<optgroup><option>b<hr><input>", "select(option('a') optgroup(option('b')) hr) input"},

	{"<b>1<i>2</b>3</i>4", "b('1' i('2')) i('3') '4'"},
	{"<b>1<p>2</b>3", "b('1') p(b('2') '3')"},
	{"<a x>1<a y>2", "a[x=]('1') a[y=]('2')"},
	{"<p><b><b><b><b><p>x", "p(b(b(b(b)))) p(b(b(b('x'))))"},

	{"<table><td>a<td>b<tr><th>c", "table(tbody(tr(td('a') td('b')) tr(th('c'))))"},
	{"a<table>b<tr> <i>c</table>d", "'ab' i('c') table(tbody(tr(' '))) i('d')"},
	{"<table><col><input type=hidden><caption>a<table>", "table(colgroup(col) input[type=hidden] caption('a' table))"},
	{"<p><table>", "p(table)"},
	{"<!doctype html><p><table>", "p table"},
	{"x<template><tr><td>a</template>b", "'x' template(tr(td('a'))) 'b'"},

	{"<svg viewbox=1><clippath/><![CDATA[<a>]]><foreignobject><p>a", "svg[viewBox=1](clipPath '<a>' foreignObject(p('a')))"},
	{"<math><mi><b>a</b></mi><p>b", "math(mi(b('a'))) p('b')"},
}

func TestParse(t *testing.T) {
	for _, c := range outlines {
		if !strings.Contains(c.want, "html") {
			c.want = "html(head body(" + c.want + "))"
		}
		if got := outline(Parse(c.src, Options{}), tree.Root); got != c.want {
			t.Errorf("%q\ngot  %q\nwant %q", c.src, got, c.want)
		}
	}
}
