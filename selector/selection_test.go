package selector_test

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter/selector"
)

func TestText(t *testing.T) {
	for src, want := range map[string]string{
		" a \n\t b&nbsp;c\u2003":                         "a b c",
		"un<b>broken</b> <i> word </i>s":                 "unbroken word s",
		"a<br>b<p>c</p>d<div><div>e</div></div><b>f</b>": "a b c d e f",
		"<table><tr><td>1<td>2</table>":                  "1 2",
		"a<script>x</script><style>y</style><!--z-->b":   "ab",
		"&lt;&eacute;&#x1F600;&notit; &bogus;":           "<é😀¬it; &bogus;",
		"<p> </p>":                                       "",
	} {
		if got := selector.ParseHTML("<main>" + src).CSS("main").Text(); got != want {
			t.Errorf("%q reads %q; want %q", src, got, want)
		}
	}
	if got := selector.ParseHTML("<script> a\n  b </script>").CSS("script").Text(); got != "a\n  b" {
		t.Errorf("a script reads %q", got)
	}
}

func TestTextIsTheSameHoweverOftenItIsRead(t *testing.T) {
	src := strings.Repeat("<span> a<b>b</b><script>c</script><div>d <svg><style>e<g>f"+strings.Repeat("<!---->", 70)+" g</g></style></svg>", 20) + "<!--z-->"
	const query = "/ | //*"
	for i, got := range selector.ParseHTML(src).XPath(query).Texts() {
		if want := selector.ParseHTML(src).XPath(query).At(i).Text(); got != want {
			t.Fatalf("element %d reads %q; want %q", i, got, want)
		}
	}
}

func TestMarkup(t *testing.T) {
	for src, want := range map[string]string{
		`<A HREF='x?a&b' title='"<'>&nbsp;&lt;"</a>`: `<a href="x?a&amp;b" title="&quot;&lt;">&nbsp;&lt;"</a>`,
		`<p><br/><input disabled><!--c-->`:           `<p><br><input disabled=""><!--c--></p>`,
		`<script>a<b&&c</script>`:                    `<script>a<b&&c</script>`,
		`<svg><style>a&lt;b</style><link/></svg>`:    `<svg><style>a&lt;b</style><link></link></svg>`,
		`<template><td>x</template>`:                 `<template><td>x</td></template>`,
	} {
		if got := selector.ParseHTML("<body>" + src).CSS("body > *").Get(); got != want {
			t.Errorf("%s is written %s; want %s", src, got, want)
		}
	}
}

func TestScriptingMakesNoscriptText(t *testing.T) {
	const src = "<body><noscript><img src=x></noscript>"
	check(t, selector.ParseHTML(src), css, []row{{"img::attr(src)", "x"}})
	check(t, selector.ParseHTML(src, selector.Scripting()), css, []row{{"img", ""}, {"noscript", "<noscript><img src=x></noscript>"}})
}

func TestEmptySelectionsAnswerEverything(t *testing.T) {
	paragraphs := selector.ParseHTML(garden).CSS("p")
	for _, s := range []selector.Selection{{}, paragraphs.At(-1), paragraphs.At(3), paragraphs.CSS("none")} {
		s = s.CSS("p").XPath("1").Re(".").JSON("$").Parent().Children()
		_, hasAttr := s.Attr("id")
		_, isJSON := s.RawJSON()
		got := fmt.Sprint(s.Err(), s.Len(), s.Kind(), s.Get()+s.Text()+s.Name(), s.GetAll() == nil, hasAttr, isJSON, maps.Collect(s.Attrs()), paragraphs.Index(s))
		if got != "<nil> 0 nothingfalse false false map[] -1" {
			t.Error(got)
		}
	}
}

func TestRelatives(t *testing.T) {
	page := selector.ParseHTML(garden)
	var path []string
	for at := page.CSS("b::text"); at.Len() > 0; at = at.Parent() {
		path = append(path, fmt.Sprintf("%v %s %d", at.Kind(), at.Name(), at.Parent().Children().Index(at)))
	}
	if got := strings.Join(path, ", "); got != "text  -1, element b 0, element p 2, element div 0, element body 1, element html -1" {
		t.Error(got)
	}
	owner := page.XPath("//@data-size").Parent()
	if got := fmt.Sprint(maps.Collect(owner.Attrs())); got != "map[class:x y data-size:10 cm id:p3]" {
		t.Error(got)
	}
	if size, _ := owner.Attr("Data-Size"); size != "10 cm" {
		t.Errorf("Attr = %q", size)
	}
	if role, _ := selector.ParseXML(feed).CSS("creator").Attr("dc:role"); role != "author" {
		t.Errorf("Attr in XML = %q", role)
	}
	if i := page.Index(selector.ParseHTML(garden)); i != -1 {
		t.Error("the roots of two documents are the same node")
	}
}

func TestFromRoot(t *testing.T) {
	for source, want := range map[string]bool{"//a": true, "a | (/b)[1]": true, "count(//a)": true, ".//a": false, "a[//b]": false} {
		if q, err := selector.CompileXPath(source); err != nil || q.FromRoot() != want {
			t.Errorf("%s: want %t; error %v", source, want, err)
		}
	}
}

// The queries build each lazy index, and the other pages reuse every pooled buffer.
func TestSelectionsAreSharedAndStayValid(t *testing.T) {
	items := selector.ParseHTML("<ul lang=en>" + strings.Repeat("<li id=i>a&amp;b", 300)).CSS("li")
	data := selector.ParseJSON(catalogue)
	var readers sync.WaitGroup
	for reader := range 4 {
		readers.Go(func() {
			for i := range 300 {
				own := fmt.Sprintf("c%d-%d", reader, i)
				if got := selector.ParseHTML("<b class=" + own + ">x<p></b>" + own).CSS("." + own + " + p").Text(); got != own {
					t.Errorf("got %q; want %q", got, own)
				}
			}
			check(t, items, css, []row{{":nth-child(200):lang(en)::text", "a&b"}})
			check(t, items, xpath, []row{{"id('i')[contains(.., 'ba')]/@id", "i"}})
			check(t, data, jsonPath, []row{{"$.items[?@.sale].name", "nut"}})
		})
	}
	readers.Wait()
}
