package skitter_test

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
)

const productPage = `<h1> Green <b>tea</b><script>x</script></h1><p class=sku>T-1</p><p class=price>$1,234.50</p>
<p class=eu>1.234,50 €</p><p class=stock>12 left</p><p class=sale>Yes</p><p class=blank> </p><time>31.12.2025</time>
<a class=more href="../b?x=1">more</a><p class=ip>10.0.0.1</p><ul class=tags><li>green<li><li>loose</ul>
<div class=offer><b>A</b><i>3</i></div><div class=offer><b>B</b></div>
<ol id=tree><li><b>1</b><ol><li><b>1.1</b></ol></ol>
<script type=application/ld+json>{"id": 7, "sizes": [1, 2.5], "grid": [[1], [2]], "gone": null, "maker": {"name": "Li"}}</script>`

func asJSON(t *testing.T, value any) string {
	t.Helper()
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out.String())
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want %s", err, want)
	}
}

type offer struct {
	Seller string `css:"b" skitter:"required"`
	Count  *int   `css:"i"`
	SKU    string `css:"p.sku" from:"page"`
}

type branch struct {
	Name     string   `xpath:"b"`
	Children []branch `css:":scope > ol > li"`
}

type titled struct {
	Title string `css:"h1"`
}

type endless struct {
	Self *endless `css:"html"`
}

func TestScan(t *testing.T) {
	for want, target := range map[string]any{
		`{"Title":"Green tea","Markup":"<b>tea</b>","Kept":"as it was"}`: &struct {
			titled
			Markup string `css:"h1 b" skitter:"html"`
			Kept   string
		}{Kept: "as it was"},
		`{"Price":1234.5,"Exact":1234.50,"Stock":12,"Sale":true,"Day":"2025-12-31T00:00:00Z","IP":"10.0.0.1"}`: &struct {
			Price float64     `css:"p.price"`
			Exact json.Number `css:"p.eu" format:"1.234,56"`
			Stock uint8       `css:"p" re:"(\\d+) left"`
			Sale  bool        `css:"p.sale"`
			Day   time.Time   `css:"time" format:"%d.%m.%Y"`
			IP    netip.Addr  `css:"p.ip"`
		}{},
		`{"Link":"https://shop.test/b?x=1","Old":1,"Raw":"sku"}`: &struct {
			Link string `css:"a.more" skitter:"url"`
			Old  int    `from:"url" re:"old=(\\d+)"`
			Raw  string `re:"class=(\\w+)"`
		}{},
		`{"Stale":"","Blank":null,"None":[],"Missing":1.5,"Bad":-1}`: &struct {
			Stale   string   `css:"h2"`
			Blank   *int     `css:"p.blank"`
			None    []string `css:"h2"`
			Missing float64  `css:"h2" format:"1.234,56" default:"1.5"`
			Bad     int      `css:"h1" default:"-1"`
		}{Stale: "of the last page"},
		`{"Tags":["green","","loose"],"Offers":[{"Seller":"A","Count":3,"SKU":"T-1"},{"Seller":"B","Count":null,"SKU":"T-1"}],"None":null}`: &struct {
			Tags   []string `css:"ul.tags li"`
			Offers []offer  `css:"div.offer"`
			None   *offer   `css:"h2"`
		}{},
		`{"Tree":{"Name":"1","Children":[{"Name":"1.1","Children":[]}]}}`: &struct {
			Tree branch `css:"#tree > li"`
		}{},
		`{"ID":7,"Sizes":[1,2.5],"Grid":[[1],[2]],"Gone":[],"Maker":{"name":"Li"}}`: &struct {
			ID    int               `css:"script[type]" jsonpath:"$.id"`
			Sizes []float64         `css:"script[type]" jsonpath:"$.sizes" format:"1.234,56"`
			Grid  [][]int           `css:"script[type]" jsonpath:"$.grid"`
			Gone  []string          `css:"script[type]" jsonpath:"$.gone"`
			Maker map[string]string `css:"script[type]" jsonpath:"$.maker"`
		}{},
	} {
		if err := respond("text/html", productPage).Scan(target); err != nil || asJSON(t, target) != want {
			t.Errorf("got  %s, %v\nwant %s", asJSON(t, target), err, want)
		}
	}
}

func TestScanErrors(t *testing.T) {
	for want, target := range map[string]any{
		"pass a pointer":      titled{},
		"pass a struct":       &[]titled{},
		"has one of the tags": &struct{ A string }{},
		"nest over 100 deep":  &endless{},
		"field A is required, but css \"h2\" found nothing": &struct {
			A string `css:"h2" skitter:"required"`
		}{},
		"found nothing except a blank": &struct {
			A string `css:"p.blank" skitter:"required"`
		}{},
		`field A: match 1: "green"`: &struct {
			A []int `css:".tags li"`
		}{},
		"12 does not fit": &struct {
			A []uint8 `css:"p.stock"`
			B int8    `css:"p.stock" re:"\\d+" default:"1212"`
		}{},
		"field A: bad query": &struct {
			A string `css:"p["`
		}{},
		`did you mean "required"`: &struct {
			A string `css:"p" skitter:"require"`
		}{},
		"its css tag is empty or malformed": &struct {
			A string `CSS:"p"`
		}{},
		"format is for numbers": &struct {
			A string `css:"p" format:"%Y"`
		}{},
		"cannot be read from text": &struct {
			A map[string]int `css:"p"`
		}{},
		"searches the whole page": &struct {
			A struct {
				B string `xpath:"//b"`
			} `css:"div"`
		}{},
	} {
		wantError(t, respond("text/html", productPage).Scan(target), want)
	}
}

func TestScanFrom(t *testing.T) {
	page := respond("application/json", `{"region": "EU", "rows": [{"id": 1}, {"id": 2}]}`)
	var rows []struct {
		ID     int    `jsonpath:"$.id"`
		Region string `jsonpath:"$.region" from:"page"`
	}
	if err := page.ScanFrom(page.JSON("$.rows"), &rows); err != nil || asJSON(t, rows) != `[{"ID":1,"Region":"EU"},{"ID":2,"Region":"EU"}]` {
		t.Errorf("got %v, %v", rows, err)
	}
	wantError(t, page.ScanFrom(page.JSON("$.none"), &titled{}), "empty")
}

func TestFeedsARecordAtATime(t *testing.T) {
	var got []any
	for row, err := range respond("text/csv", "Prices\n\nName;Unit Price\n茶;1,50\nx;y\n1;2;3\n").CSVRows(skitter.CSVFormat{}) {
		var item struct {
			Price float64 `column:"unit_price" format:"1.234,56"`
		}
		if err == nil {
			err = row.Scan(&item)
		}
		if err != nil {
			got = append(got, err.Error()[:7])
			continue
		}
		got = append(got, row, row.Get("NAME"), item.Price)
	}
	feed := respond("text/xml", `<rss xmlns:dc="d"><item><dc:creator>Li</dc:creator></item><item/></rss>`)
	for record := range feed.XMLRecords("item") {
		var item struct {
			Author string `xpath:"dc:creator" default:"nobody"`
		}
		got = append(got, feed.ScanFrom(record, &item), item.Author)
	}
	if got, want := asJSON(t, got), `[{"Name":"茶","Unit Price":"1,50"},"茶",1.5,"line 5:","line 6:",null,"Li",null,"nobody"]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// BenchmarkScan sets Scan beside the same queries written out, on a parsed page.
func BenchmarkScan(b *testing.B) {
	type book struct {
		Title string   `css:"h1"`
		SKU   string   `css:"p.sku"`
		Price string   `css:"p.price"`
		Tags  []string `css:"ul.tags li"`
	}
	page := respond("text/html", productPage)
	var item book
	b.Run("tags", func(b *testing.B) {
		for b.Loop() {
			if err := page.Scan(&item); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("by hand", func(b *testing.B) {
		for b.Loop() {
			item = book{page.CSS("h1").Text(), page.CSS("p.sku").Text(), page.CSS("p.price").Text(), page.CSS("ul.tags li").Texts()}
		}
	})
}
