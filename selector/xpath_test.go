package selector_test

import (
	"testing"

	"github.com/skitter/skitter/selector"
)

func xpathIDs(s selector.Selection, q string, opts ...selector.Option) selector.Selection {
	return s.XPath(q, opts...).XPath("@id")
}

var xpathElements = []row{
	{".", "root"},
	{"body/div/p", "p1|p2"},
	{"//P", ""},
	{"//p[1]", "p1|p3"},
	{"(//p)[last()]", "p3"},
	{"/descendant::p[2]", "p2"},
	{"//p[@class][2]", ""},
	{"//p[2][@lang]", "p2"},
	{"//li[position() > 1][position() < 3]", "l2|l3"},
	{"//li[last() - 1] | //li[1.5] | //li[0]", "l3"},
	{"//p/..", "a|c"},
	{"//b/ancestor::*", "root|body|a|p2"},
	{"//b/ancestor::*[2]", "a"},
	{"(//b/ancestor::*)[2]", "body"},
	{"//p/ancestor-or-self::*[@class][1]", "a|p1|p3"},
	{"//p/following-sibling::*[1]", "p2|c"},
	{"//p/preceding-sibling::*", "h|p1"},
	{"//li/preceding-sibling::li[last()]", "l1"},
	{"//b/following::*[position() <= 3]", "c|p3|s"},
	{"//*[@id='p3']/preceding::*", "head|h|p1|p2|b"},
	{"//*[self::b or self::p or self::li]/preceding::*[@class][1]", "p1|p3"},
	{"//b/preceding::*[@lang][1] | //li/preceding::div[@class != 'bed'][1] | //p/preceding::p[b][1]", "a|p2"},
	{"//p/@lang/following::*[1]", "b"},
	{"//p/@lang/parent::*/self::p", "p2"},
	{"//div[.//b] | //h2 | //div", "a|h|c"},
	{"//li[. > 2]", "l1|l2"},
	{"//li[. = //li[2] - 7]", "l1"},
	{"//li[. < following-sibling::li]", "l1"},
	{"//p[not(@class != 'x')]", "p1|p2"},
	{"//*[has-class('y', 'x')]", "p3"},
	{`//a[re:test(@href, '\.pdf\?', 'i')]`, "u"},
	{"//p[re:test('p1 p3', @id)]", "p1|p3"},
	{"//p[translate(., 'aegs', 'AEGS') = 'SAGE' or translate(@id, @id, 'no') = @lang]", "p1"},
	{"id('s  h nothing')", "h|s"},
	{"//*[@viewbox] | //linearGradient", "g|lg"},
}

func TestXPathElements(t *testing.T) { check(t, selector.ParseHTML(garden), xpathIDs, xpathElements) }

var xpathValues = []row{
	{"//p[2]/node()", `thym |<b id="b">frais</b>`},
	{"//comment()", "<!--gap-->"},
	{"//p[@data-size]/@*", "p3|x y|10 cm"},
	{"count(/ | /node())", "2"},
	{"concat(name(//@data-size), ' ', local-name(//text()), namespace-uri(//svg))", "data-size "},

	{"1 + 2 * 3 - -4 div 8", "7.5"},
	{"concat(5 mod -2, ' ', -5 mod 2, ' ', 5.5 mod 2)", "1 -1 1.5"},
	{"concat(1 div 0, ' ', -1 div 0, ' ', 0 div 0, ' ', -0)", "Infinity -Infinity NaN 0"},
	{"concat(round(2.5), round(-2.5), floor(-1.1), ceiling(1.1), 1 div round(-0.2))", "3-2-22-Infinity"},
	{"round(0.49999999999999994)", "0"},
	{"1000000 * 1000000 * 1000000 * 1000", "1000000000000000000000"},
	{"concat(number(' -.5 '), number('1.'), number('+1'), number('1e1'), number(''), number(true()))", "-0.51NaNNaNNaN1"},
	{"sum(//li[position() < 4])", "10.5"},
	{"sum(//li)", "NaN"},

	{"string(//p[2])", "thym frais"},
	{"string-length(//a)", "3"},
	{"substring(//a, 2, 1)", "😀"},
	{"substring('12345', 1.5, 2.6)", "234"},
	{"substring('12345', -42, 1 div 0)", "12345"},
	{"concat(substring('12345', 0 div 0), substring('12345', -1 div 0, 1 div 0))", ""},
	{"concat(substring-before('a/b/c', '/'), substring-after('a/b/c', '/'), substring-after('z', ''))", "ab/cz"},
	{"normalize-space(' a \n\t b\u00a0')", "a b\u00a0"},
	{"translate('--é-aaa', 'aéa-', 'XYZ')", "YXXX"},
	{"starts-with('', '') and contains('abc', 'bc')", "true"},

	{"//li = 10 and //li != 10 and //li = 'many'", "true"},
	{"//none = //none or //none != //li or //none = ''", "false"},
	{"//none = false() and 'a' = true() and '1.0' = 1", "true"},
	{"'1.0' = '1' or 'a' < 'b' or 0 div 0 = 0 div 0", "false"},
	{"3 > 2 > 1", "false"},
	{"11 > //li and not(11 < //li)", "true"},
	{"boolean('false') and not(0 div 0)", "true"},
}

func TestXPathValues(t *testing.T) { check(t, selector.ParseHTML(garden), xpath, xpathValues) }

func TestXPathVariables(t *testing.T) {
	check(t, selector.ParseHTML(garden), xpath, []row{
		{"//li[$n]/@id", "l2"},
		{"//h2[$s]/@id", "h"},
		{"//li[$no]", ""},
		{"//p[. = $s]", ""},
		{"concat($n, $no, $s)", "2false' or '1"},
	}, selector.Var("n", uint8(2)), selector.Var("s", "' or '1"), selector.Var("no", false))
}

func TestXPathFromSeveralNodes(t *testing.T) {
	check(t, selector.ParseHTML(garden).CSS("div"), xpath, []row{
		{".//p/@id", "p1|p2|p3"},
		{"(.//p)[1]/@id", "p1|p3"},
		{"//h2/text()", "Herbs"},
		{"count(p)", "2|1"},
	})
}

func TestXPathNamespaces(t *testing.T) {
	check(t, selector.ParseXML(feed), xpath, []row{
		{"//title/text()", "One"},
		{"//atom:title/text()", "Two"},
		{"//dc:creator/text()", "Ann|Bo"},
		{"//@dc:role | //@role | @*", "en-GB|author"},
		{"concat(name(//atom:entry/dc:*), ' ', namespace-uri(//dc:*))", "d:creator urn:dc"},
		{"//atom:entry/namespace::*", "http://www.w3.org/XML/1998/namespace|urn:dc|urn:atom|urn:dc"},
		{"count(//bare/namespace::*)", "3"},
		{"name(//item/namespace::*[. = 'urn:dc']/..)", "item"},
		{"/processing-instruction('style')", "<?style a?>"},
		{"count(//title[lang('EN')])", "1"},
		{"//item/dc:creator", `<dc:creator xmlns:dc="urn:dc" dc:role="author">Ann</dc:creator>`},
		{"//atom:entry", `<entry xmlns="urn:atom" xmlns:d="urn:dc"><title>Two</title><d:creator>Bo</d:creator><bare xmlns=""/></entry>`},
	}, feedPrefixes...)
	check(t, selector.ParseXML(feed, selector.LooseNamespaces()), xpath, []row{
		{"//title/text()", "One|Two"},
		{"//dc:creator/text()", "Ann|Bo"},
		{"//@role", "author"},
		{"//media:title", ""},
	})
}
