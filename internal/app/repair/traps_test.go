package repair

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/extract/locate"
	"github.com/skitter/skitter/internal/extract/outline"
)

// In each case # is the page's number, from 1 to 8, and {a|b} is a on three pages and b on the others.
func TestWhatIsRepairedAndWhatIsNot(t *testing.T) {
	price, name := locate.Rule{CSS: "p.price", Type: "price"}, locate.Rule{CSS: "h1.name"}
	long := strings.Repeat("A long story. ", 100)
	for _, c := range []struct {
		about           string
		rule            locate.Rule
		old, page, want string
	}{
		{"nothing has changed", price, "1#.50", `<p class=price>$1#.50`, ""},
		{"all prices have changed", price, "1#.50", `<p class=price>$2#.00`, ""},
		{"a sale, and the rule still holds", price, "1#.50", `<del>$1#.50</del><p class=price>$#.00`, ""},
		{"some prices have changed", price, "1#.50", `<p class=cost>${9|1#}.50`, "→ p.cost"},
		{"some are on sale", price, "1#.50", `<p>{<del><b class=n>$1#.50</b></del> <b class=n>$9.00</b>|<b class=n>$1#.50</b>}`, "→ b.n:not(del"},
		{"all are on sale", price, "1#.50", `<s class=a>$1#.50</s> <b class=b>$#.00</b>`, "struck-out"},
		{"all are on sale, by a style sheet", price, "1#.50", `<i class=a>$1#.50</i> <i class=b>$1#.00</i>`, "a lower price"},
		{"all are on sale, with labels", price, "1#.50", `<p>List price: <i class=a>$1#.50</i><p>Our price today: <i class=b>$9.00</i>`, "a lower price"},
		{"all are on sale, by much", price, "1#.50", `<i class=a>$1#.50</i> <i class=b>Now only $3.00</i>`, "a lower price"},
		{"some are on sale, after a badge", price, "1#.50", `<i class=a>$1#.50</i>{<b>A bargain for this week</b><i class=b>$9.00</i>|}`, "a lower price"},
		{"no class tells it from a later sale's old price", price, "1#.50", `<p>Only <b>$1#.50</b>, or 2 for $40`, "→ b:not(del"},
		{"postage stands beside it", price, "1#.50", `<p class=cost>$1#.50<p>Shipping: <b>$4.95</b>`, "→ p.cost"},
		{"only an attribute has the old price", price, "1#.50", `<p class=cost data-base=1#.50>$2#.00`, "shows another price"},
		{"only an attribute has the price", price, "1#.50", `<p class=cost data-base=1#.50>Buy`, "→ p.cost::attr(data-base)"},
		{"the rule now reads a related product", price, "1#.50", `<h1>Lamp</h1><div><h2>You may also like</h2><div><a href=/x#>Desk</a><p class=price>$3#.00</div></div>`, "something else"},
		{"a list price that stays", price, "1#.50", `<p class=a>$1#.50<p>Some words that stand between.<p class=b>${2|1#}.50`, "both"},
		{"the rule now reads the old price", price, "1#.50", `{<s><p class=price>$1#.50</p></s><p class=price>$9.00|<p class=price>$1#.50}`, "→ p.price:not(del"},
		{"the field has left", price, "1#.50", `<p>Ask for a price`, "left the site"},
		{"a related product comes first", name, "Lamp #", `<div class=also><h1 class=name>Chair #</h1></div><main><h1 class=name>Lamp #</h1></main>`, "→ main h1"},
		{"only other pages' related products have it", name, "Lamp #", `<div class=also><h3>Lamp 1</h3><h3>Lamp 2</h3></div>`, "no rule is certain"},
		{"a label is added", name, "Lamp #", `<p class=what>Model: Lamp #`, "→ p.what with re: Model: (.+)"},
		{"a long text", name, "# " + long, `<div class=story># ` + long + `</div><p>more`, "→ div.story"},
		{"a key of JSON", locate.Rule{JSON: "$.name"}, "Lamp #", `{"data": {"title": "Lamp #"}}`, "→ $.data.title"},
		{"JSON in a script", locate.Rule{JS: "shop", JSON: "$.name"}, "Lamp #", `<script>shop = {title: "Lamp #"}</script>`, "→ $.title"},
	} {
		fill := func(text string, n int) string {
			if before, rest, ok := strings.Cut(text, "{"); ok && strings.Contains(rest, "|") {
				choice, after, _ := strings.Cut(rest, "}")
				text = before + strings.Split(choice, "|")[min(1, (n+1)%3)] + after
			}
			return strings.ReplaceAll(text, "#", strconv.Itoa(n))
		}
		rules := map[string]locate.Rule{"cost": c.rule}
		var samples []outline.Sample
		for n := 1; n <= 8; n++ {
			value := locate.Abridge(strings.TrimSpace(fill(c.old, n)))
			if c.rule.Type != "" {
				value = json.Number(fill(c.old, n))
			}
			samples = append(samples, sampleOf(fmt.Sprint(home, "/", n), rules, item{"cost": value}))
		}
		task := Task{Kinds: []outline.Kind{kindOf("page", rules)}, Samples: map[string][]outline.Sample{"page": samples}}
		result, _ := Spider(t.Context(), task, func(_ context.Context, _ outline.Kind, url string) (*locate.Page, error) {
			format := "html"
			if strings.HasPrefix(c.page, `{"`) {
				format = "json"
			}
			return locate.NewPage(url, format, fill(c.page, int(url[len(url)-1]-'0')), nil), nil
		})
		got := ""
		for _, f := range result.Findings {
			got = f.Problem
			if f.New != "" {
				got = "→ " + f.New
			}
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" || strings.HasPrefix(got, "→") != strings.HasPrefix(c.want, "→") {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}

// A wrapper would do for the type url, but then would take its text for the link.
func TestThenIsRepairedWithTheLinkItself(t *testing.T) {
	rules := map[string]locate.Rule{"each": {CSS: "li"}, "name": {CSS: "b"}, "then": {CSS: "header a"}}
	var items []item
	page, links := "", &outline.Links{Count: 6}
	for n := range links.Count {
		items, links.URLs = append(items, item{"name": fmt.Sprint("Post ", n)}), append(links.URLs, fmt.Sprint(home, "/p/", n))
		page += fmt.Sprintf(`<li><b>Post %d</b><time><a href=/p/%[1]d>Today</a></time>`, n)
	}
	sample := sampleOf(home, rules, items...)
	sample.Links = map[string]*outline.Links{"then": links}
	task := Task{Kinds: []outline.Kind{kindOf("page", rules)}, Samples: map[string][]outline.Sample{"page": {sample}}}
	result, _ := Spider(t.Context(), task, func(context.Context, outline.Kind, string) (*locate.Page, error) {
		return locate.NewPage(home, "html", page, nil), nil
	})
	if len(result.Findings) != 1 || !strings.HasSuffix(result.Findings[0].New, "a") {
		t.Errorf("got %+v", result.Findings)
	}
}
