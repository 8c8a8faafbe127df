package rules_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/rules"
	"github.com/skitter/skitter/skittertest"
)

// A fieldCase is one field, written in a rule file and as struct tags. Both must give
// want, which is the value's JSON, or "!" and a part of the error.
type fieldCase struct {
	rule, tags string
	goType     reflect.Type
	want       string
}

// Pointers make a missing value null, as it is in a rule spider's item.
var (
	aString  = reflect.TypeFor[*string]()
	anInt    = reflect.TypeFor[*int]()
	aNumber  = reflect.TypeFor[*json.Number]()
	aBool    = reflect.TypeFor[*bool]()
	someJSON = reflect.TypeFor[json.RawMessage]()
)

func listOf(t reflect.Type) reflect.Type { return reflect.SliceOf(t) }

const caseURL = "https://shop.test/p/7"

func response(contentType, body string) *skitter.Response {
	return &skitter.Response{
		URL: caseURL, Status: http.StatusOK, Body: []byte(body), Request: &skitter.Request{CallbackName: "p"},
		Header: http.Header{"Content-Type": {contentType}, "Date": {"Tue, 12 Mar 2024 12:00:00 GMT"}, "X-Total": {"1,204"}, "Vary": {"a", "b"}},
	}
}

// itemsOf runs one kind of page on a response. It returns the JSON of each item, and then
// "!" and the text of each error.
func itemsOf(t *testing.T, page string, resp *skitter.Response) (results []string) {
	t.Helper()
	text := "name: a\nstart_urls: " + caseURL + "\npages:\n  p: " + page
	file, err := rules.Parse("t.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if err := validate(text); err != nil {
		t.Errorf("the schema refuses %s: %v", page, err)
	}
	spider := file.Spider()
	p, err := skitter.Bind(spider).Call(t.Context(), skittertest.New(spider).Crawler(), resp, nil)
	if err != nil {
		return []string{"!" + err.Error()}
	}
	for _, item := range p.Output().Items {
		results = append(results, string(field.JSON(item)))
	}
	for _, err := range p.Output().Invalid {
		results = append(results, "!"+err.Error())
	}
	return results
}

// checkFields runs the cases through both front ends. A case with no tags is for rule files alone.
func checkFields(t *testing.T, contentType, body string, cases []fieldCase) {
	t.Helper()
	for _, c := range cases {
		check := func(written, got string) {
			t.Helper()
			part, wantsError := strings.CutPrefix(c.want, "!")
			if wantsError && (got[0] != '!' || !strings.Contains(got, part)) || !wantsError && got != `{"V":`+c.want+"}" {
				t.Errorf("%s gave %s, want %s", written, got, c.want)
			}
		}
		check(c.rule, itemsOf(t, "{fields: {V: "+c.rule+"}}", response(contentType, body))[0])
		if c.tags == "" {
			continue
		}
		target := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "V", Type: c.goType, Tag: reflect.StructTag(c.tags)}})).Interface()
		if err := response(contentType, body).Scan(target); err != nil {
			check(c.tags, "!"+err.Error())
		} else {
			check(c.tags, string(field.JSON(target)))
		}
	}
}

func TestRulesAndTagsAgree(t *testing.T) {
	type link struct {
		Text string `css:"b" json:"text"`
		Path string `from:"url" re:"/p/\\d" json:"path"`
	}
	checkFields(t, "text/html", lampPage, []fieldCase{
		{`h1`, `css:"h1"`, aString, `"Desk lamp XL"`},
		{`h2`, `css:"h2"`, aString, `null`},
		{`"h1::text"`, `css:"h1::text"`, aString, `" Desk "`},
		{`{xpath: "//li[2]"}`, `xpath:"//li[2]"`, aString, `"b 22"`},
		{`{xpath: "count(//li)"}`, `xpath:"count(//li)"`, anInt, `3`},
		{`{css: h1 b, html: true}`, `css:"h1 b" skitter:"html"`, aString, `"<b>lamp</b>"`},
		{`{css: h1, html: true, re: "<b>(.*)</b>"}`, `css:"h1" re:"<b>(.*)</b>" skitter:"html"`, aString, `"lamp"`},
		{`{css: li, all: true}`, `css:"li"`, listOf(aString), `["a 1","b 22","c"]`},
		{`{css: h2, all: true}`, `css:"h2"`, listOf(aString), `[]`},
		{`{css: li, re: '\d\d'}`, `css:"li" re:"\\d\\d"`, aString, `"22"`},
		{`{css: li, re: '\w (\d+)', all: true, type: int}`, `css:"li" re:"\\w (\\d+)"`, listOf(anInt), `[1,22]`},
		{`{css: ".price, .blank", all: true, type: decimal}`, `css:".price, .blank"`, listOf(aNumber), `[1234.50,null]`},
		{`{re: 'state = \{"(\w+)'}`, `re:"state = \\{\"(\\w+)"`, aString, `"user"`},
		{`{from: url, re: '/p/(\d+)', type: int}`, `from:"url" re:"/p/(\\d+)"`, anInt, `7`},

		// The first of these scripts is not JSON.
		{`{css: "script[type]", json: $.offers.price}`, `css:"script[type]" jsonpath:"$.offers.price"`, aNumber, `19.90`},
		{`{css: "script[type]", json: $.offers.price, default: 0}`, `css:"script[type]" jsonpath:"$.offers.price" default:"0"`, aNumber, `19.90`},
		{`{css: "script[type]", json: $.gone, default: 0}`, `css:"script[type]" jsonpath:"$.gone" default:"0"`, aNumber, `0`},
		{`{css: "script[type]", json: $.gone}`, `css:"script[type]" jsonpath:"$.gone"`, aNumber, `!JSON`},
		{`{css: "script[type]", json: $.offers.tags}`, `css:"script[type]" jsonpath:"$.offers.tags"`, someJSON, `["x","y"]`},
		{`{css: "#state", re: '= (.*);', json: $.user.name}`, `css:"#state" re:"= (.*);" jsonpath:"$.user.name"`, aString, `"Ann"`},

		{`{css: .euro, type: decimal, format: "1.234,56"}`, `css:".euro" format:"1.234,56"`, aNumber, `1234.50`},
		{`{css: .blank, type: decimal}`, `css:".blank"`, aNumber, `null`},
		{`{css: .stock, type: bool}`, `css:".stock"`, aBool, `true`},
		{`{css: a, type: url}`, `css:"a" skitter:"url"`, aString, `"https://shop.test/shop/img/1.png?a=1&b=2"`},
		{`{css: time, type: date, format: "%B %d, %Y"}`, `css:"time" skitter:"date" format:"%B %d, %Y"`, aString, `"2024-03-05"`},
		{`{css: h1, type: int}`, `css:"h1"`, anInt, `!field V: "Desk lamp XL" holds no number`},
		{`{css: li, type: int, all: true}`, `css:"li"`, listOf(anInt), `!field V: match 3: "c" holds no number`},
		{`{css: h1, type: int, default: -1}`, `css:"h1" default:"-1"`, anInt, `-1`},
		{`{css: .blank, default: none}`, `css:".blank" default:"none"`, aString, `"none"`},
		{`{css: h2, default: x, required: true}`, `css:"h2" default:"x" skitter:"required"`, aString, `"x"`},
		{`{css: h2, required: true}`, `css:"h2" skitter:"required"`, aString, `!field V is required, but css "h2"`},
		{`{css: h1, re: '\d', required: true}`, `css:"h1" re:"\\d" skitter:"required"`, aString, `!field V is required, but re "\\d"`},
		{`{css: .blank, required: true}`, `css:".blank" skitter:"required"`, aString, `!found nothing except a blank`},
		{`{xpath: "//a[@id=$id]", default: x}`, `xpath:"//a[@id=$id]" default:"x"`, aString, `!$id`},

		{`{css: h1, fields: {text: b, path: {from: url, re: '/p/\d'}}}`, `css:"h1"`, reflect.TypeFor[*link](), `{"text":"lamp","path":"/p/7"}`},
		{`{css: h2, fields: {text: b}}`, `css:"h2"`, reflect.TypeFor[*link](), `null`},
		{`{css: h1, all: true, fields: {text: b, path: {from: url, re: '/p/\d'}}}`, `css:"h1"`, reflect.TypeFor[[]link](), `[{"text":"lamp","path":"/p/7"}]`},
	})
}
