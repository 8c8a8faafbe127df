package selector_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/skitter/skitter/selector"
)

func fuzzQueries(f *testing.F, run method, seeds []row, pages ...selector.Selection) {
	for _, seed := range seeds {
		f.Add(seed.query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		for _, page := range pages {
			all := run(page, query)
			if fault, ok := errors.AsType[*selector.SyntaxError](all.Err()); ok && (fault.Offset < 0 || fault.Offset > len(query) || fault.Error() == "") {
				t.Fatalf("the fault is at %d of %d bytes", fault.Offset, len(query))
			}
			first := run(page, query, selector.FirstOnly())
			if all.Err() == nil && !slices.Equal(first.GetAll(), all.First().GetAll()) {
				t.Fatalf("the first is %q; want %q", first.GetAll(), all.Get())
			}
			all.Texts()
		}
	})
}

func markupPages() []selector.Selection {
	page := selector.ParseHTML(garden)
	return []selector.Selection{page, page.XPath("//div | //p/@* | //li/text()"), selector.ParseXML(feed, selector.LooseNamespaces())}
}

func FuzzCSS(f *testing.F) {
	fuzzQueries(f, css, append(cssElements, row{query: "dc|* ::text, p::attr(id)"}), markupPages()...)
}

func FuzzXPath(f *testing.F) {
	fuzzQueries(f, xpath, slices.Concat(xpathElements, xpathValues, []row{{query: "//namespace::*/.."}}), markupPages()...)
}

func FuzzJSONPath(f *testing.F) {
	seeds := []row{{query: "$..items[::-1, 0]['name']"}, {query: "$..[?@.price > $.z || count(@.*) == 1 && search(@[0], 'o')]"}}
	fuzzQueries(f, jsonPath, seeds, selector.ParseJSON(catalogue))
}

// FuzzXMLRoundTrip checks that what Get writes reads back with the same text.
func FuzzXMLRoundTrip(f *testing.F) {
	f.Add(feed)
	f.Add(`<!DOCTYPE a [<!ENTITY e "x&#13;">]><a b='"'>&e;]]&gt;<p:b c=d><br>&nbsp;</a>`)
	f.Fuzz(func(t *testing.T, src string) {
		root := selector.ParseXML(src)
		if root.Kind() != selector.KindElement {
			return
		}
		if got, want := selector.ParseXML(root.Get()).XPath("string()").Get(), root.XPath("string()").Get(); got != want {
			t.Fatalf("%q reads back as %q; want %q", root.Get(), got, want)
		}
	})
}
