package selector_test

import (
	"testing"

	"github.com/skitter/skitter/selector"
)

func cssIDs(s selector.Selection, q string, opts ...selector.Option) selector.Selection {
	return s.CSS(q, opts...).XPath("@id")
}

var cssElements = []row{
	{"P", "p1|p2|p3"},
	{"html", "root"},
	{"#c, h2, #c", "h|c"},
	{".bed.Sunny", "a"},
	{".sunny", ""},
	{`#\70 1, .\79`, "p1|p3"},
	{"div/* any */ p", "p1|p2|p3"},
	{"div div p", "p3"},
	{"#a>p", "p1|p2"},
	{"p + p", "p2"},
	{"h2 ~ *", "p1|p2|c|s"},
	{"p ~ div p", "p3"},

	{"[DATA-size]", "p3"},
	{`[data-size="10 cm"]`, "p3"},
	{"[data-size~=cm]", "p3"},
	{`[data-size~="10 cm"], [class~=""], [id^=""], [id$=""], [id*=""]`, ""},
	{"[lang|=fr]", "p2"},
	{`[href^="/S"][href$="&b=2"][href*=PDF]`, "u"},
	{"[href*=pdf]", ""},
	{"[href*=pdf i]", "u"},
	{"[rel=next]", "u"},
	{"[rel=next s]", ""},
	{"p[class!=x]", "p2|p3"},
	{"[viewbox], lineargradient", "g|lg"},
	{"[viewBox], linearGradient", "g|lg"},

	{":root", "root"},
	{":scope > body", "body"},
	{"#a :first-child", "h|b|p3"},
	{"#a > :last-child", "s"},
	{"#a :only-child", "b|p3"},
	{"p:first-of-type", "p1|p3"},
	{"p:last-of-type", "p2|p3"},
	{"#a > :only-of-type", "h|c|s"},
	{"li:nth-child(ODD)", "l1|l3"},
	{"li:nth-child( -n + 2 )", "l1|l2"},
	{"li:nth-child(3n-2)", "l1|l4"},
	{"li:nth-child(0), li:nth-child(-1), li:nth-child(99999999999999999999)", ""},
	{"li:nth-last-child(2)", "l3"},
	{"#a > :nth-of-type(2)", "p2"},
	{"p:nth-last-of-type(2)", "p1"},
	{"div :empty", "s"},

	{"p:not(.x)", "p2"},
	{"p:not(#c *, [lang])", "p1"},
	{":is(h2, .x) + :where(p)", "p1|p2"},
	{":is(h2 ~ div > *)", "p3"},
	{"div:has(b)", "a"},
	{"div:has(> .y)", "c"},
	{"p:has(+ div .y)", "p2"},
	{":has(~ span):not(:has(*))", "h|p1"},
	{`p:contains("m fr")`, "p2"},
	{"p:contains(Sage)", ""},
	{"#a :lang(FR)", "p2|b"},
	{":link", "u"},
	{"a:visited, a:hover, :target", ""},
}

func TestCSSElements(t *testing.T) { check(t, selector.ParseHTML(garden), cssIDs, cssElements) }

func TestCSSPseudoElements(t *testing.T) {
	check(t, selector.ParseHTML(garden), css, []row{
		{"#p2::text", "thym "},
		{"#p2 ::text", "thym |frais"},
		{"#p2 *::text", "thym |frais"},
		{"#p2 > ::text", "frais"},
		{"#c ::attr(id)", "c|p3"},
		{`p::attr("data-size")`, "10 cm"},
		{"#u::text, #u::attr(HREF)", "/Seeds.PDF?a=1&b=2|é😀z"},
		{"#s::text, #s::attr(none)", ""},
	})
}

func TestCSSFormStates(t *testing.T) {
	form := selector.ParseHTML(`<input id=a type=RADIO checked><input id=b checked disabled>
		<fieldset id=f disabled><legend><input id=c></legend><legend><input id=d></legend><p><button id=e></button></fieldset>
		<select id=s><optgroup id=g disabled><option id=x></optgroup><option id=y selected></select>`)
	check(t, form, cssIDs, []row{{":checked", "a|y"}, {":disabled", "b|f|d|e|g|x"}, {":enabled", "a|c|s|y"}})
}

func TestCSSFromSeveralNodes(t *testing.T) {
	check(t, selector.ParseHTML(garden).CSS("div"), cssIDs, []row{
		{"p", "p1|p2|p3"},
		{".bed", "a|c"},
		{":scope > p:last-of-type", "p2|p3"},
		{":scope + *", "s|o"},
		{"body p", ""},
	})
}

func TestCSSNamespaces(t *testing.T) {
	check(t, selector.ParseXML(feed), css, []row{
		{"title::text", "One|Two"},
		{"|title::text", "One"},
		{"atom|title::text", "Two"},
		{"dc|*::text", "Ann|Bo"},
		{"[dc|role]::text, [role]", "Ann"},
		{"[*|role]::attr(dc|role)", "author"},
		{"body", ""},
		{"item:lang(en) Body::text", "a<b>c"},
	}, feedPrefixes...)
	check(t, selector.ParseXML(feed), css, []row{{`d\:creator::text`, "Ann|Bo"}, {`::attr("dc:role")`, "author"}})
}
