package selector_test

import (
	"strings"
	"testing"

	"github.com/skitter/skitter/selector"
)

const catalogue = "\ufeff" + `{"z": 1.50, "id": 12345678901234567890, "none": null, "a b": "q\"\u00e9", "z2": 1, "z2": 2, "items": [
	{"name": "fig", "price": 3, "tags": ["soft"], "html": "<p>Ripe <b>now</b>"},
	{"name": "nut", "price": 10.0, "tags": [], "sale": true}]}`

func TestJSONPath(t *testing.T) {
	check(t, selector.ParseJSON(catalogue), jsonPath, []row{
		{"$['z','id','none']", "1.50|12345678901234567890|null"},
		{`$["a b"]`, `q"é`},
		{"$.z2", "2"},
		{"$.items[1]", `{"name":"nut","price":10.0,"tags":[],"sale":true}`},
		{"$.items[1].*", "nut|10.0|[]|true"},
		{"$.items[-1].name", "nut"},
		{"$.items[::-1].name", "nut|fig"},
		{"$.items[0,0].price", "3|3"},
		{"$..name", "fig|nut"},
		{"$.items[2]", ""},
		{"$.items.name", ""},
		{"$[0]", ""},
		{"$.items[?@.price == 10].name", "nut"},
		{"$.items[?@.price > $.z && !@.sale].name", "fig"},
		{"$.items[?length(@.tags) == 0].name", "nut"},
		{"$.items[?match(@.name, 'f.*')].name", "fig"},
	})
}

func TestRegularExpressions(t *testing.T) {
	check(t, selector.ParseHTML(`<p>Was <b>12</b>.50,<br>now 9.99</p><p>Only 3 left<script>7</script>`).CSS("p"), re, []row{
		{`[\d.]+`, "12.50|9.99|3"},
		{`(\d+)\.(\d+)`, "12|9"},
		{`, (now)`, "now"},
		{`(?i)only (x)?`, ""},
		{`absent`, ""},
	})
}

func TestLanguagesChain(t *testing.T) {
	page := selector.ParseHTML(`<script>var data = {"card": "<i>A &amp; B</i>"};</script><p data-x='{"n": 4}'>`)
	for want, got := range map[string]selector.Selection{
		"A & B": page.CSS("script").Re(`data = (.*);`).JSON("$.card").CSS("i"),
		"4":     page.CSS("p::attr(data-x)").JSON("$.n"),
		"now":   selector.ParseJSON(catalogue).JSON("$..html").XPath("//b"),
	} {
		if got.Text() != want {
			t.Errorf("got %q, %v; want %q", got.Text(), got.Err(), want)
		}
	}
}

func TestJSONValues(t *testing.T) {
	var got []string
	for member := range selector.ParseJSON(`{"b": "x", "a": [ 1 ], "n": null, "t": true, "f": 1e2, "o": {}}`).Children().All() {
		raw, _ := member.RawJSON()
		got = append(got, member.Name()+" "+member.Kind().String()+" "+string(raw)+" "+member.Text())
	}
	const want = `b string "x" x|a array [1] [1]|n null null |t boolean true true|f number 1e2 1e2|o object {} {}`
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestJSONAsSitesWriteIt(t *testing.T) {
	if got := selector.ParseJSON(`show({town: 'Ely',});`).JSON("$.town").Text(); got != "Ely" {
		t.Errorf("JSONP gave %q", got)
	}
	scripts := selector.ParseHTML("<script>track({n: 1})</script><script>//<![CDATA[\n{n: 2};\n//]]></script>").CSS("script")
	if scripts.At(0).JSON("$.n").Err() == nil || scripts.At(1).JSON("$.n").Text() != "2" {
		t.Error("a script that is a literal is JSON, and one that calls a function is not")
	}
}

func TestJS(t *testing.T) {
	page := selector.ParseHTML(`<p>shops = [0]<script>var shops = [], none = {}, cut = [1</script>
		<script>window.shops = [{town: 'Ely'}]</script><script id=state type=application/json>{"n": 1}</script>`)
	for name, want := range map[string]string{"shops": `[{"town":"Ely"}]`, "none": "{}", "state": `{"n":1}`, "absent": ""} {
		if got := page.JS(name); strings.Join(got.GetAll(), "|") != want || got.Err() != nil {
			t.Errorf("%s: got %q, %v; want %s", name, got.GetAll(), got.Err(), want)
		}
	}
	if page.JS("cut").Err() == nil {
		t.Error("a literal that was cut short gave no error")
	}
	if got := selector.Text("if (a<b) n = 1.50").JS("n").Text(); got != "1.50" {
		t.Errorf("a string gave %q", got)
	}
}
