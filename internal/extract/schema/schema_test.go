package schema

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/selector"
)

func resolver(base string) func(string) (string, error) {
	from, _ := url.Parse(base)
	return func(href string) (string, error) {
		to, err := from.Parse(href)
		if err != nil || base == "" {
			return href, err
		}
		return to.String(), nil
	}
}

func script(json string) string { return `<script type="application/ld+json">` + json + `</script>` }

func selectAll(d *Data, path string, match selector.Selection) string {
	compiled, err := Compile(path)
	if err != nil {
		return err.Error()
	}
	values, err := d.Select(compiled, match)
	if err != nil {
		return err.Error()
	}
	return strings.Join(values.GetAll(), "|")
}

var sameProduct = []string{
	script(`{"@graph": [{"@type": "Brand", "@id": "https://shop.example/p#b", "name": "Acme"}, {"@type": ["schema:Car", "Thing"], "name": "Salt &amp; pepper",
		"image": "https://shop.example/a?x=1&copy=2", "brand": {"@id": "#b"}, "offers": [{"@type": "Offer", "price": 4.50}, {"price": {"@value": "5"}}]}]}`),
	`<p id=b itemprop=brand itemscope itemtype=http://schema.org/Brand><a itemprop=name href=/acme>Acme</a></p>
		<div itemscope itemtype="https://schema.org/Product" itemref=b><h1 itemprop=name>Salt &amp; pepper</h1><img itemprop=image src="a?x=1&amp;copy=2">
		<p itemprop=offers itemscope><b itemprop=price content=4.50>four fifty</b><p itemprop=offers itemscope><data itemprop=price value=5></data></div>`,
	`<div vocab="https://schema.org/" typeof=Product><h1 property=schema:name>Salt &amp; pepper</h1><span property=brand>Acme</span>
		<img property=image src="/a?x=1&amp;copy=2"><p property=offers typeof=Offer><b property=price>4.50</b><p property=offers typeof=Offer><b property=price>5</b></div>`,
}

func TestSyntaxesGiveOneModel(t *testing.T) {
	for _, page := range sameProduct {
		d := Read(selector.ParseHTML(page), resolver("https://shop.example/p"))
		for path, want := range map[string]string{
			"Product.name": "Salt & pepper", "Product.brand.name": "Acme", "Product.offers.price": "4.50|5",
			"Product.image.url": "https://shop.example/a?x=1&copy=2", "offers.price": "4.50|5", "Product.sku": "", "Event.name": "",
		} {
			if got := selectAll(d, path, selector.Selection{}); got != want {
				t.Errorf("%s of %.40q: got %q, want %q", path, page, got, want)
			}
		}
	}
}

var examples = []struct{ page, path, want string }{
	{script(`{"@type": "Bakery", "name": "A"}`), "LocalBusiness.name", "A"},
	{script(`{"@type": "Bakery", "name": "A"}`), "Place.@type", "Bakery"},
	{script(`{"@type": "Place", "name": "A"}`), "Bakery.name", ""},
	{script(`[{"@type": "WebPage", "about": {"@type": "Book", "name": "B"}}, {"@type": "Book", "name": "A"}]`), "Book.name", "A|B"},
	{script(`{"broken`) + script(`{"@type": "Book", "name": "A"}}, {'@type': 'Book', name: 'B'};`), "Book.name", "A|B"},
	{script(`{&quot;@type&quot;: &quot;Book&quot;, &quot;name&quot;: &quot;A&quot;}`), "Book.name", "A"},
	{script(`{"@type": "Book", "name": "A`), "Book.name", "the page's JSON-LD is not JSON at line 1, column 29: the text ends too soon"},
	{script(`[{"@type": "Store", "@id": "#s", "name": "A"}, {"@type": "Store", "@id": "#s", "name": "B"}, {"@type": "Store", "@id": "#s"}]`), "Store.name", "A|B"},
	{script(`[{"@type": "Book", "@id": "#a", "author": {"@id": "#b"}}, {"@id": "#b", "name": "B", "knows": [{"@id": "#a"}]}]`), "Book",
		`{"@type":"Book","@id":"#a","author":{"@id":"#b","name":"B","knows":[{"@id":"#a"}]}}`},
	{script(`{"@type": "Book", "name": "A"}`) + `<p itemscope itemtype=//schema.org/Book><b itemprop=name>A</b><i itemprop=isbn>1</i>`, "Book",
		`{"@type":"Book","name":"A","isbn":"1"}`},
	{`<p itemscope itemtype=Book itemref=a><p id=a itemprop=x itemscope itemref=b><p id=b itemprop=y itemscope itemref=a>`, "Book", `{"@type":"Book","x":{"y":{"x":{}}}}`},
}

func TestPaths(t *testing.T) {
	for _, e := range examples {
		if got := selectAll(Read(selector.ParseHTML(e.page), nil), e.path, selector.Selection{}); got != e.want {
			t.Errorf("%s of %q: got %s, want %s", e.path, e.page, got, e.want)
		}
	}
	for _, path := range []string{"", "Product..name", "Product.offers[0].price", "$.name"} {
		if _, err := Compile(path); err == nil {
			t.Errorf("%q compiled", path)
		}
	}
}

func TestPathsFromAMatch(t *testing.T) {
	page := selector.ParseHTML(`<ul itemscope><li itemprop=part itemscope><b itemprop=name>A</b><i itemprop=brand itemscope><b itemprop=name>no</b></i>
		<li><p itemprop=part itemscope><b itemprop=name>B</b><li><b itemprop=name>C</b><li>` + script(`{"name": "D"}`) + `</ul>` + sameProduct[0])
	d := Read(page, resolver("https://shop.example/p"))
	var names []string
	for match := range page.CSS("li").All() {
		names = append(names, selectAll(d, "name", match))
	}
	if got := strings.Join(names, " "); got != "A B C D" {
		t.Errorf("from elements: %s", got)
	}
	product, _ := d.Select(Path{ofType: "Product"}, selector.Selection{})
	if got := selectAll(d, "brand.name", product); got != "Acme" {
		t.Errorf("from an object: %s", got)
	}
}

func TestReferencesCannotFillTheMemory(t *testing.T) {
	d := Read(selector.ParseHTML(script(`{"@type": "Book", "@id": "a", "x": [`+strings.Repeat(`{"@id": "a"},`, 2000)+`]}`)), nil)
	if got := selectAll(d, "Book.x.x.x", selector.Selection{}); got != errTooLarge.Error() {
		t.Errorf("got %.80s", got)
	}
}

// Each text that extruct finds must be found at the same path, and nothing else there.
func TestLabelledPages(t *testing.T) {
	dir := testenv.Cases(t, "labelled/structured-data")
	var cases []struct {
		Page, Syntax string
		Base         string `json:"base_url"`
		Options      map[string]any
		Want         []any
	}
	data, err := os.ReadFile(filepath.Join(dir, "answers.json"))
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	if err := decoder.Decode(&cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if c.Syntax == "opengraph" || c.Options["nested"] == false {
			continue
		}
		d := Read(selector.ParseHTML(unzip(t, filepath.Join(dir, "pages", c.Page))), resolver(c.Base))
		got, want := map[string][]string{}, map[string][]string{}
		for _, root := range d.Roots {
			for _, thing := range []*Thing{root, root.twin} {
				if thing != nil && thing.Syntax == map[string]Syntax{"microdata": Microdata, "json-ld": JSONLD}[c.Syntax] {
					flattenThing(got, "", thing)
				}
			}
		}
		flattenAnswer(want, "", c.Want, c.Syntax == "microdata")
		for path := range got {
			want[path] = append([]string{}, want[path]...)
		}
		for path := range want {
			slices.Sort(got[path])
			slices.Sort(want[path])
			if !slices.Equal(got[path], want[path]) {
				t.Errorf("%s, %s: got %.100q, want %.100q", c.Page, path, got[path], want[path])
			}
		}
	}
}

func unzip(t *testing.T, path string) string {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	page, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// note leaves out white space, which extruct lays out in its own way.
func note(texts map[string][]string, path, text string) {
	if text = strings.Join(strings.Fields(text), ""); text != "" {
		texts[path] = append(texts[path], text)
	}
}

func flattenThing(texts map[string][]string, path string, t *Thing) {
	for _, name := range t.Types {
		note(texts, path+".@type", name)
	}
	for _, p := range t.Properties {
		if p.Thing != nil {
			flattenThing(texts, path+"."+p.Name, p.Thing)
		}
		note(texts, path+"."+p.Name, p.Text())
	}
}

func flattenAnswer(texts map[string][]string, path string, answer any, isItem bool) {
	switch answer := answer.(type) {
	case nil:
	case []any:
		for _, element := range answer {
			flattenAnswer(texts, path, element, isItem)
		}
	case map[string]any:
		for name, value := range answer {
			switch {
			case name == "@type", isItem && name == "type":
				flattenAnswer(texts, path+".@type", value, false)
			case isItem && name == "properties":
				for name, value := range value.(map[string]any) {
					flattenAnswer(texts, path+"."+name, value, true)
				}
			case !isItem && name[0] != '@':
				flattenAnswer(texts, path+"."+name, value, false)
			}
		}
	default:
		text := html.UnescapeString(fmt.Sprint(answer))
		if strings.HasSuffix(path, "@type") {
			text = localName(text)
		}
		note(texts, path, text)
	}
}

func FuzzThingsAreJSON(f *testing.F) {
	for _, page := range sameProduct {
		f.Add(page)
	}
	for _, e := range examples {
		f.Add(e.page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		root := selector.ParseHTML(page)
		d := Read(root, nil)
		things, err := d.Select(Path{ofType: "Thing"}, selector.Selection{})
		if err == nil && things.Len() != len(d.OfType("Thing")) {
			t.Fatalf("%q: %d things were written of %d", page, things.Len(), len(d.OfType("Thing")))
		}
		selectAll(d, "name.name", root)
	})
}
