package selector_test

import (
	"errors"
	"strings"
	"testing"
	"unsafe"

	"github.com/skitter/skitter/selector"
)

func TestBadQueriesPointAtTheFault(t *testing.T) {
	page := selector.ParseHTML(`<p>1`).CSS("p")
	for _, c := range []struct {
		run            method
		query, message string // "‸" marks the fault
	}{
		{css, "‸", "expected a selector"},
		{css, "p > ‸> b", "expected a selector"},
		{css, "p, ‸", "found the end"},
		{css, "p.‸1", "class name"},
		{css, "a[href=‸/x]", "quotes"},
		{css, `a[href=‸"x]`, "quote is not closed"},
		{css, "p:‸frist-child", `did you mean "first-child"`},
		{css, "p:‸text", "two colons"},
		{css, "p::‸before", "::text and ::attr"},
		{css, "p::text ‸b", "nothing can follow"},
		{css, "p:not(b‸::text)", "inside parentheses"},
		{css, "li:nth-child(2n+‸)", "a number"},
		{css, "‸//p", "is this XPath"},
		{css, "p ‸dc|x", `prefix "dc"`},
		{xpath, "//p[@id‸", `expected "]"`},
		{xpath, "//p[@id=‸'x]", "never closed"},
		{xpath, "//é/‸", "found the end"},
		{xpath, "//p/‸folowing::b", `did you mean "following"`},
		{xpath, "//p[‸contain(., 'x')]", `did you mean "contains"`},
		{xpath, "//p[‸contains(.)]", "takes 2 arguments, not 1"},
		{xpath, "//p/‸string()", "cannot be a step"},
		{xpath, "count(‸'p')", "needs nodes"},
		{xpath, "//none[‸$x]", "$x has no value"},
		{xpath, "//none/‸dc:x", `prefix "dc"`},
		{xpath, "//none[re:test(., ‸'(')]", "missing closing )"},
		{xpath, "re:test(., ‸concat('(', .))", "missing closing )"},
		{re, "a‸(?=b)", "no lookahead"},
		{re, "a‸[b", "missing closing ]"},
		{jsonPath, "‸items[0]", `starts with "$"`},
		{jsonPath, "$.a[‸x]", "unexpected"},
	} {
		offset, query := strings.Index(c.query, "‸"), strings.Replace(c.query, "‸", "", 1)
		err := c.run(page, query).Err()
		if fault, ok := errors.AsType[*selector.SyntaxError](err); !ok || fault.Offset != offset || !strings.Contains(fault.Message, c.message) {
			t.Errorf("%s: want %q; got %v", c.query, c.message, err)
		}
	}
}

func TestQueryLimits(t *testing.T) {
	page := selector.ParseJSON(`"<p>"`)
	nest := func(open, inner, end string, n int) string {
		return strings.Repeat(open, n) + inner + strings.Repeat(end, n)
	}
	for i, c := range []struct {
		run            method
		query, message string
	}{
		{css, nest(":is(", "p", ")", 100), ""},
		{css, nest(":is(", "p", ")", 101), "100 levels"},
		{css, ":not(" + strings.Repeat("* ", 30_000) + "p)", ""},
		{css, strings.Repeat("p,", 32<<10) + "p", "64 KiB"},
		{xpath, nest("*[", "1", "]", 100), ""},
		{xpath, nest("(", "1", ")", 101), "100 levels"},
		{xpath, strings.Repeat("-", 30_000) + strings.Repeat("1+", 15_000) + "1", ""},
		{re, nest("(", "a", ")", 2000), "nests too deeply"},
		{jsonPath, "$[?" + nest("(", "@", ")", 30_000) + "]", ""},
	} {
		if err := c.run(page, c.query).Err(); (err == nil) != (c.message == "") || err != nil && !strings.Contains(err.Error(), c.message) {
			t.Errorf("case %d: want %q; got %.200v", i+1, c.message, err)
		}
	}
}

func TestFailuresAreReportedOnceAndStay(t *testing.T) {
	for want, fail := range map[string]func(selector.Option) selector.Selection{
		"bad query at character 3":       func(o selector.Option) selector.Selection { return selector.ParseHTML("", o).CSS("p[") },
		"not JSON at line 2, column 6":   func(o selector.Option) selector.Selection { return selector.ParseJSON("{\n\"a\": }", o) },
		"not JSON at line 1":             func(o selector.Option) selector.Selection { return selector.ParseHTML("hi", o).JSON("$") },
		"nested over 10,000 deep":        func(o selector.Option) selector.Selection { return selector.ParseJSON(strings.Repeat("[", 1e6), o) },
		"the object is neither":          func(o selector.Option) selector.Selection { return selector.ParseJSON("{}", o).CSS("p") },
		"not compiled":                   func(o selector.Option) selector.Selection { return selector.Text("", o).Select(nil) },
		"number or boolean, not []int":   func(o selector.Option) selector.Selection { return selector.Text("", o, selector.Var("x", []int{})) },
		`use fewer ".." segments`:        func(o selector.Option) selector.Selection { return deepJSON(o).JSON("$..*..*..*") },
		"it was cut short, so records m": func(o selector.Option) selector.Selection { return lastRecord("<a><i/><i>", o) },
	} {
		reports := 0
		s := fail(selector.OnError(func(error) { reports++ })).XPath("(").First().Parent().Children().Re("x")
		if s.Err() == nil || !strings.Contains(s.Err().Error(), want) || reports != 1 || s.Len() != 0 {
			t.Errorf("want %q once; got %v, %d times", want, s.Err(), reports)
		}
	}
}

func TestHugeDocumentIsRefused(t *testing.T) {
	huge := make([]byte, 512<<20+1) // never touched, so it takes no memory
	if err := selector.ParseHTML(unsafe.String(&huge[0], len(huge))).Err(); err == nil || !strings.Contains(err.Error(), "512 MiB") {
		t.Errorf("got %v", err)
	}
}

func deepJSON(opts ...selector.Option) selector.Selection {
	return selector.ParseJSON(strings.Repeat("[", 600)+strings.Repeat("]", 600), opts...)
}

func lastRecord(src string, opts ...selector.Option) (last selector.Selection) {
	for record := range selector.XMLRecords(src, "i", opts...) {
		last = record
	}
	return last
}
