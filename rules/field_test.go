package rules_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

const lampPage = `<base href="/shop/"><h1> Desk <b>lamp</b><script>x()</script><br>XL </h1>
<p class=price>$1,234.50</p><p class=euro>1.234,50 €</p><p class=blank> </p><p class=stock>Yes</p>
<ul><li>a 1<li>b 22<li>c</ul><a href="img/1.png?a=1&amp;b=2">see</a><time>March 5, 2024</time>
<script type="application/ld+json">{broken</script>
<script type="application/ld+json">{"offers": {"price": 19.90, "tags": ["x", "y"], "id": 12345678901234567890123}}</script>
<script id=state>window.state = {"user": {"name": "Ann"}};</script>`

func TestFields(t *testing.T) {
	cases := []struct{ rule, want string }{
		{`h1`, `"Desk lamp XL"`},
		{`h2`, `null`},
		{`"h1::text"`, `" Desk "`},
		{`"a::attr(href)"`, `"img/1.png?a=1&b=2"`},
		{`{css: h1 b, html: true}`, `"<b>lamp</b>"`},
		{`{css: h1, html: true, re: "<b>(.*)</b>"}`, `"lamp"`},
		{`{xpath: "//li[2]"}`, `"b 22"`},
		{`{xpath: "count(//li)"}`, `3`},
		{`{xpath: "boolean(//h2)"}`, `false`},
		{`{xpath: "number(//h1)"}`, `null`},
		{`{css: li, all: true}`, `["a 1","b 22","c"]`},
		{`{css: h2, all: true}`, `[]`},
		{`{css: li, re: '\d\d'}`, `"22"`},
		{`{css: li, re: '\w (\d+)', all: true, type: int}`, `[1,22]`},
		{`{re: 'state = \{"(\w+)'}`, `"user"`},
		{`{css: "script[type]", json: $.offers.price}`, `19.90`},
		{`{css: "script[type]", json: $.offers.id}`, `12345678901234567890123`},
		{`{css: "script[type]", json: $.offers.tags}`, `["x","y"]`},
		{`{css: "script[type]", json: $.offers.price, type: decimal, format: "1.234,56"}`, `19.90`},
		{`{css: "#state", re: '= (.*);', json: $.user.name}`, `"Ann"`},
		{`{css: .price, type: decimal}`, `1234.50`},
		{`{css: .euro, type: decimal, format: "1.234,56"}`, `1234.50`},
		{`{css: .blank, type: decimal}`, `null`},
		{`{css: .stock, type: bool}`, `true`},
		{`{css: "a::attr(href)", type: url}`, `"BASE/shop/img/1.png?a=1&b=2"`},
		{`{css: a, type: url}`, `"BASE/shop/img/1.png?a=1&b=2"`},
		{`{css: time, type: date, format: "%B %d, %Y"}`, `"2024-03-05"`},
		{`{from: url}`, `"BASE/p/7"`},
		{`{from: url, re: '/p/(\d+)', type: int}`, `7`},
		{`{value: 01234}`, `"01234"`},
		{`{value: 1.10}`, `1.10`},
		{`{value: "5"}`, `"5"`},
		{`{value: no}`, `"no"`},
		{`{value: {b: [1, true], a: null}}`, `{"b":[1,true],"a":null}`},
		{`{value: "${n}"}`, `"007"`},
		{`{value: "${n}", type: int}`, `7`},
		{`{value: "$${n} costs $5"}`, `"${n} costs $5"`},
		{`{css: h2, default: none}`, `"none"`},
		{`{css: .blank, default: 0}`, `0`},
		{`{css: h1, type: int, default: -1}`, `-1`},
		{`{css: h1, type: int, default: null}`, `null`},
		{`{css: h2, default: x, required: true}`, `"x"`},
		{`"li:nth-child(${nth})"`, `"c"`},
	}
	text := "name: lamp\nargs: {n: 007, nth: 3}\nstart_urls: BASE/p/7\npages:\n  product:\n    fields:\n"
	var fields strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&fields, "      f%d: %s\n", i, c.rule)
	}
	got := serve(t, pages{"/p/7": lampPage}.ServeHTTP).crawl(t, text+fields.String())
	if got.err != nil || len(got.items) != 1 {
		t.Fatalf("%d items: %v\n%s", len(got.items), got.err, got.log)
	}
	rest := strings.TrimSuffix(got.items[0], "}")
	for i, c := range cases {
		_, rest, _ = strings.Cut(rest, fmt.Sprintf(`"f%d":`, i))
		if value, _, _ := strings.Cut(rest, fmt.Sprintf(`,"f%d":`, i+1)); value != c.want {
			t.Errorf("%s gave %s, want %s", c.rule, value, c.want)
		}
	}
}

func TestInvalidItemsAreDroppedAndExplained(t *testing.T) {
	s := serve(t, pages{"/": `<li><b>a</b><i>1</i><li><b>b</b><i>call us</i><li><b> </b><i>3</i>`}.ServeHTTP)
	const text = `
name: stock
start_urls: BASE
pages:
  list:
    each: li
    fields:
      name: {css: b, required: true}
      count: {css: i, type: int}
`
	got := s.crawl(t, text)
	got.wantFailure(t, crawl.ErrSpider, "2 of 3 items were invalid")
	wantLines(t, "items", got.items, `{"name":"a","count":1}`)
	wantParts(t, fmt.Sprint(got.Problems), `field count: "call us" holds no number`, `field name is required, but css "b" (test.yaml:8:19) found nothing`, s.URL)
}

func TestEachWhereAndKey(t *testing.T) {
	s := serve(t, pages{
		"/":     `<h1>May</h1><table><tr><th>Code<tr><td>a<td>1<tr><td>b<td>0<tr><td>a<td>3</table>`,
		"/json": `{"month": "June", "rows": [{"code": "a", "live": true}, {"code": "b", "live": false}, {"code": "c", "live": null}, null]}`,
	}.ServeHTTP)
	got := s.crawl(t, `
name: rows
start_urls: [BASE, {url: BASE/json, to: json}]
key: [month, code]
pages:
  table:
    each: tr
    where: {xpath: "td[2] > 0"}
    fields:
      month: {xpath: //h1, from: page}
      code: td
  json:
    each: {json: "$.rows[*]"}
    where: {json: $.live}
    fields:
      month: {json: $.month, from: page}
      code: {json: $.code}
`)
	got.wantItems(t, `{"month":"May","code":"a"}`, `{"month":"June","code":"a"}`)
	if got.Dropped != 1 {
		t.Errorf("%d items were dropped, want the one repeat", got.Dropped)
	}
}

func TestFeedWithNamespaces(t *testing.T) {
	s := serve(t, pages{"/rss": `<?xml version="1.0"?>
<rss xmlns="urn:any" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>
<item><link>/a</link><dc:creator>Ann</dc:creator><pubDate>Tue, 05 Mar 2024 10:00:00 +0100</pubDate></item>
<item><link><![CDATA[ /b ]]></link></item></channel></rss>`}.ServeHTTP)
	s.crawl(t, `
name: journal
start_urls: [BASE/rss]
pages:
  rss:
    each: item
    fields:
      url: {css: link, type: url}
      by: {xpath: "dc:creator"}
      at: {css: pubDate, type: date}
`).wantItems(t, `{"url":"BASE/a","by":"Ann","at":"2024-03-05T10:00:00+01:00"}`, `{"url":"BASE/b","by":null,"at":null}`)
}

func TestFormatsUnderTheWrongContentType(t *testing.T) {
	bodies := map[string]string{
		"/json": `{"cards": ["<b>x</b> &amp;"]}`,
		"/xml":  `<feed><link>l</link></feed>`,
		"/csv":  "\ufeffStock list\r\n\r\nSKU;Unit Price\r\n007; 1,50 \r\n",
	}
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, bodies[r.URL.Path])
	})
	s.crawl(t, `
name: formats
start_urls: [BASE/json, {url: BASE/xml, to: xml}, {url: BASE/csv, to: csv}]
pages:
  json: {each: {json: "$.cards[*]"}, fields: {bold: b}}
  xml: {parse: xml, fields: {link: link}}
  csv:
    parse: csv
    fields:
      sku: sku
      price: {json: $.unit_price, type: decimal, format: "1.234,56"}
      colour: Colour (1)
`).wantItems(t, `{"bold":"x"}`, `{"link":"l"}`, `{"sku":"007","price":1.50,"colour":null}`)
}

func TestCSVByContentType(t *testing.T) {
	s := serve(t, pages{"/rows.csv": "Name,Kind\na,x\nb,y\nc,x,too many\n"}.ServeHTTP)
	for _, rules := range []string{
		`{each: {json: "$[?@.kind == 'x']"}, fields: {name: {json: "$['name']"}}}`,
		`{where: {json: "$[?@ == 'x']"}, fields: {name: {json: $.Name}}}`,
	} {
		got := s.crawl(t, "name: rows\nstart_urls: BASE/rows.csv\npages:\n  rows: "+rules)
		wantLines(t, "items", got.items, `{"name":"a"}`)
		got.wantFailure(t, crawl.ErrSpider, "1 of 2 items were invalid", "line 4")
	}
}

func TestBrokenJSONFailsThePage(t *testing.T) {
	got := serve(t, pages{"/": `<h1>Try later</h1>`}.ServeHTTP).
		crawl(t, `{name: api, start_urls: BASE, pages: {api: {fields: {id: {json: $.id, default: 0}}}}}`)
	got.wantFailure(t, crawl.ErrSpider, "JSON")
	if len(got.items) != 0 || got.Fates[skitter.FateCallbackError] != 1 {
		t.Errorf("items %v, fates %v", got.items, got.Fates)
	}
}
