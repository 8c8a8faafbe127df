package selector_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/selector"
)

// A document remembers searches and builds indexes as queries repeat. A new document has neither.
func TestRepeatedQueriesAnswerAsTheFirstDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var page strings.Builder
	for i := range 900 {
		switch random.IntN(300) {
		case 0:
			fmt.Fprintf(&page, "<h2>h%d</h2>", i)
		case 1:
			page.WriteString("<div>")
		case 2:
			page.WriteString("</div>")
		}
		fmt.Fprintf(&page, `<p class="any F%d" id=i%d>%d</p>`, i%300, i, i)
	}
	used := selector.ParseHTML(page.String())
	items := slices.Collect(used.CSS("p").All())
	for _, q := range []string{
		"preceding-sibling::h2[1]", "following-sibling::h2[1]", "preceding::h2[1]", "following::h2[1]", "../h2", "../h2[last()]",
		"ancestor::div//h2", "//h2", "count(../p)", "string(ancestor::*[h2][1]/h2)", "self::p[@id != //p[last()]/@id]", "../p[@id = $id]",
	} {
		for _, item := range items {
			item.XPath(q, selector.Var("id", "i1"))
		}
		for range 8 {
			i := random.IntN(len(items))
			id := selector.Var("id", fmt.Sprint("i", i))
			if !strings.Contains(q, "$") {
				id = selector.Var("id", "i1")
			}
			fresh := slices.Collect(selector.ParseHTML(page.String()).CSS("p").All())[i]
			if got, want := items[i].XPath(q, id).Texts(), fresh.XPath(q, id).Texts(); !slices.Equal(got, want) {
				t.Errorf("%s from item %d: %q, want %q", q, i, got, want)
			}
		}
	}
	for i := range 300 {
		want := []string{fmt.Sprint(i), fmt.Sprint(i + 300), fmt.Sprint(i + 600)}
		if got := used.CSS(fmt.Sprintf("p.any.F%d, #i%d, b.F7", i, i)).Texts(); !slices.Equal(got, want) {
			t.Fatalf("class %d: %q", i, got)
		}
	}
	if got := used.CSS(`[class="any F5"], [id=I9 i], [id=I8]`).Texts(); !slices.Equal(got, []string{"5", "9", "305", "605"}) {
		t.Errorf("by whole values: %q", got)
	}
}

func TestEveryMemberOfAWideJSONValueIsFound(t *testing.T) {
	var members, elements []string
	for i := range 200 {
		members, elements = append(members, fmt.Sprintf(`"f%d": -1, "\u0066%d": %d`, i, i, i)), append(elements, fmt.Sprint(i))
	}
	doc := selector.ParseJSON(`{"o": {` + strings.Join(members, ",") + `}, "a": [` + strings.Join(elements, ",") + `]}`)
	for i := range 200 {
		for _, path := range []string{fmt.Sprint("$.o.f", i), fmt.Sprintf("$.a[%d]", i), fmt.Sprintf("$.a[%d]", i-200)} {
			if got := doc.JSON(path).Texts(); !slices.Equal(got, []string{fmt.Sprint(i)}) {
				t.Fatalf("%s: %q", path, got)
			}
		}
	}
	if found := doc.JSON("$.o[0]").Len() + doc.JSON("$.a.f1").Len() + doc.JSON("$.o.none").Len(); found != 0 {
		t.Errorf("%d matches of what is not there", found)
	}
}

// BenchmarkOutsideEach has the same cost for an item at both sizes.
func BenchmarkOutsideEach(b *testing.B) {
	for _, q := range []string{"preceding-sibling::h2[1]", "../h3", "//h3"} {
		for _, n := range []int{3000, 30000} {
			page := "<h2>Lamps</h2>" + strings.Repeat("<p>a</p>", n) + "<h3>End</h3>"
			b.Run(fmt.Sprint(q, "/", n), func(b *testing.B) {
				for b.Loop() {
					for item := range selector.ParseHTML(page).CSS("p").All() {
						item.XPath(q)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/item")
			})
		}
	}
}
