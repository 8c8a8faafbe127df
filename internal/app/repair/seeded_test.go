package repair

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/locate"
	"github.com/skitter/skitter/internal/extract/outline"
	"github.com/skitter/skitter/internal/test/testenv"
)

const (
	home      = "https://shop.test"
	sampled   = 10 // pages of a kind that the baseline has
	unseen    = 10 // pages on which a repair is then judged
	perPage   = 6
	listPages = 8
)

// A shop is one site before or after its redesign.
type shop struct {
	redesign
	after bool
	gone  string // a field that has left the site
}

func (s shop) oldPrice(n int) string {
	return fmt.Sprintf("%d.%02d", 10+s.roll(190, n, "price"), s.roll(100, n, "cents"))
}

// A third of the prices change. In most shops, some of those are then on sale.
func (s shop) hasChanged(n int) bool { return s.after && s.roll(3, n, "changed") == 0 }

func (s shop) price(n int) string {
	old, _ := strconv.ParseFloat(s.oldPrice(n), 64)
	if s.hasChanged(n) {
		return fmt.Sprintf("%.2f", old*0.8)
	}
	return s.oldPrice(n)
}

func (s shop) priceMarkup(n int) string {
	old, now := "$"+s.oldPrice(n), "$"+s.price(n)
	if !s.hasChanged(n) || s.roll(3, n, "sale") == 0 {
		return `<span class="` + s.class("now") + `">` + now + `</span>`
	}
	struck := []string{
		``, `<del><span class="` + s.class("now") + `">%s</span></del> `, `<s>%s</s> `, `<span class="price--was">%s</span> `,
		`<span style="text-decoration: line-through">%s</span> `, `<span class="` + s.class("other") + `">%s</span> `, // the last by a style sheet
	}[s.roll(6, "struck")]
	return strings.Replace(struck, "%s", old, 1) + `<span class="` + s.class("now") + `">` + now + `</span>`
}

func (s shop) class(name string) string {
	if s.after {
		return s.name(name)
	}
	return name
}

func (s shop) item(n int) item {
	things := strings.Fields("kettle lamp stool tray basket clock vase shelf bowl")
	makers := []string{"Ann Lee", "Bo Dahl", "Cy Young", "Di Ross", "Ed Wood"}
	it := item{
		"name": fmt.Sprintf("Oak %s no. %d", things[s.roll(9, n, "thing")], n), "price": json.Number(s.price(n)), "sku": fmt.Sprintf("SKU-%04d", n),
		"maker": makers[s.roll(5, n, "maker")], "tags": []any{things[n%9] + "s", "room " + strconv.Itoa(n%4)},
		"stock": json.Number(strconv.Itoa(s.roll(40, n, "stock", s.after && s.roll(4, n, "sold") == 0))),
	}
	if s.after && s.gone != "" {
		it[s.gone] = nil
	}
	return it
}

// fill puts item n in a template's gaps, whose names end in suffix.
func (s shop) fill(template, suffix string, n int) string {
	it := s.item(n)
	pairs := []string{"[[n" + suffix + "]]", strconv.Itoa(n)}
	for name, value := range it {
		text := locate.TextOf(value)
		if tags, ok := value.([]any); ok {
			text = fmt.Sprintf("<li>%s</li><li>%s</li>", tags...)
		} else if name == "price" && value != nil {
			text = s.priceMarkup(n)
		}
		pairs = append(pairs, "[["+name+suffix+"]]", text)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

func card(suffix string) string {
	return strings.ReplaceAll(`<div class="card"><h3 class="name"><a class="more" href="/p/[[n#]]">[[name#]]</a></h3><p class="maker">[[maker#]]</p><p class="price">[[price#]]</p></div>`, "#", suffix)
}

const (
	menu    = `<nav class="menu"><a href="/">Home</a> <a href="/list/1">All</a> <a href="/help">Help</a></nav><div class="promo">Free delivery from <span class="sum">$50.00</span></div>`
	details = `<p class="sku">[[sku]]</p><p class="price">[[price]]</p><div class="stock">In stock: <span class="count">[[stock]]</span></div><ul class="tags">[[tags]]</ul>`
	product = `<div class="product"><h1 class="name">[[name]]</h1><p class="maker">[[maker]]</p>` + details + `</div>`
)

// template redesigns a page, and may add related products that are marked up as the real ones are.
func (s shop) template(page string) string {
	related := ""
	if s.after && s.roll(3, "related") > 0 {
		related = `<div class="also"><h2 class="heading">You may also like</h2>` + card("-a") + card("-b") + `</div>`
	}
	page = strings.Replace(page, "[[related]]", related, 1)
	if s.after {
		return s.apply(page)
	}
	return page
}

func (s shop) withRelated(page string, n int) string {
	return s.fill(s.fill(page, "-a", 100+s.roll(50, n, "a")), "-b", 100+s.roll(50, n, "b"))
}

func (s shop) productPages(page string) func(n int) *locate.Page {
	template := s.template(page)
	return func(n int) *locate.Page {
		return locate.NewPage(fmt.Sprint(home, "/p/", n), "html", s.withRelated(s.fill(template, "", n), n), nil)
	}
}

func (s shop) listPage(n int) *locate.Page {
	cards, pager := "", `<a class="prev" href="/list/`+strconv.Itoa(n-1)+`">Previous</a> <a class="next" href="/list/`+strconv.Itoa(n+1)+`">Next</a>`
	for i := range perPage {
		cards += card(strconv.Itoa(i))
	}
	page := s.template(menu + `<main><h1 class="title">Lamps</h1>[[related]]<div class="grid">` + cards + `</div><div class="pager">` + pager + `</div></main>`)
	for i := range perPage {
		page = s.fill(page, strconv.Itoa(i), (n-1)*perPage+i+1)
	}
	return locate.NewPage(fmt.Sprint(home, "/list/", n), "html", s.withRelated(page, n), nil)
}

// chainOf compiles a rule as a rule file's would be.
func chainOf(r locate.Rule) *field.Chain {
	chain := r.Chain()
	for i := range chain.Steps {
		chain.Steps[i].Place = &yamltree.Place{}
	}
	return chain
}

func kindOf(name string, rules map[string]locate.Rule) outline.Kind {
	k := outline.Kind{Name: name}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		switch chain := chainOf(rules[name]); name {
		case "each":
			k.Each = chain
		case "next":
			k.Links = append(k.Links, outline.Link{Key: name, Chain: chain, To: k.Name})
		case "follow", "then":
			k.Links = append(k.Links, outline.Link{Key: name, Chain: chain, To: name})
		default:
			k.Fields = append(k.Fields, &field.Field{Name: name, Chain: chain})
		}
	}
	return k
}

// A score counts the rules that a redesign broke.
type score struct{ repaired, refused, wrong, goneAndSaidSo int }

// judge repairs one kind of page, and has isRight say if each rule then works on other pages.
func (sc *score) judge(t *testing.T, s shop, rules map[string]locate.Rule, samples []outline.Sample, page func(int) *locate.Page, isRight func(name string, rules map[string]locate.Rule) bool) {
	t.Helper()
	task := Task{Kinds: []outline.Kind{kindOf("page", rules)}, Samples: map[string][]outline.Sample{"page": samples}}
	result, _ := Spider(t.Context(), task, func(_ context.Context, _ outline.Kind, url string) (*locate.Page, error) {
		n, err := strconv.Atoi(url[strings.LastIndex(url, "/")+1:])
		return page(n), err
	})
	repaired, findings := maps.Clone(rules), map[string]Finding{}
	for _, f := range result.Findings {
		name := strings.TrimPrefix(f.Rule, "field ")
		findings[name] = f
		if f.edit != nil {
			r := rules[name]
			for _, e := range f.edit.With {
				*map[string]*string{"css": &r.CSS, "re": &r.Re, "without": &r.Without}[e.Key] = e.Text
			}
			repaired[name] = r
		}
	}
	for name := range rules {
		f, isFound := findings[name]
		switch isStuck := findings["each"].Problem != "" && name != "next" && name != "follow"; {
		case f.Problem != "" && name == s.gone:
			sc.goneAndSaidSo++
		case f.Problem != "" || isStuck:
			sc.refused++
			t.Logf("seed %d refused %s: %s", s.seed, name, f.Problem)
		case name == s.gone || !isRight(name, repaired): // a broken rule that is passed as sound counts too
			sc.wrong++
			t.Logf("seed %d is WRONG about %s: %q %q", s.seed, name, f.New, f.Evidence)
		case isFound:
			sc.repaired++
		}
	}
}

func (sc *score) check(t *testing.T) {
	t.Helper()
	all := sc.repaired + sc.refused + sc.wrong
	t.Logf("%+v: %.1f%% repaired, %.2f%% wrong", *sc, 100*float64(sc.repaired)/float64(all), 100*float64(sc.wrong)/float64(all))
	if 10*sc.repaired < 9*all || 100*sc.wrong >= all {
		t.Error("want 90% repaired, and under 1% wrong")
	}
}

func sampleOf(url string, rules map[string]locate.Rule, items ...item) outline.Sample {
	sample := outline.Sample{URL: url, Count: len(items)}
	for _, it := range items {
		maps.DeleteFunc(it, func(name string, _ any) bool { return rules[name] == locate.Rule{} })
		sample.Items = append(sample.Items, field.JSON(it))
	}
	return sample
}

func (sc *score) products(t *testing.T, before shop, template string, rules map[string]locate.Rule) {
	after := before
	after.after = true
	var samples []outline.Sample
	for n := 1; n <= sampled; n++ {
		samples = append(samples, sampleOf(fmt.Sprint(home, "/p/", n), rules, before.item(n)))
	}
	page := after.productPages(template)
	var others []*locate.Page
	for n := range unseen {
		others = append(others, page(sampled+1+n))
	}
	sc.judge(t, after, rules, samples, page, func(name string, rules map[string]locate.Rule) bool {
		for n, p := range others {
			if !locate.Same(p.Whole().Read(rules[name]), after.item(sampled + 1 + n)[name]) {
				return false
			}
		}
		return true
	})
}

func (sc *score) lists(t *testing.T, before shop) {
	after := before
	after.after = true
	rules := map[string]locate.Rule{
		"each": {CSS: "div.grid div.card"}, "name": {CSS: "h3.name"}, "maker": {CSS: "p.maker"}, "price": {CSS: "p.price", Type: "price"},
		"next": {CSS: "a.next"}, []string{"follow", "then"}[before.roll(2, "link")]: {CSS: "a.more"},
	}
	links := func(n int) (urls []string) {
		for i := range perPage {
			urls = append(urls, fmt.Sprint(home, "/p/", (n-1)*perPage+i+1))
		}
		return urls
	}
	var samples []outline.Sample
	for n := 1; n <= listPages/2; n++ {
		var items []item
		for i := range perPage {
			items = append(items, before.item((n-1)*perPage+i+1))
		}
		sample, toProducts := sampleOf(fmt.Sprint(home, "/list/", n), rules, items...), &outline.Links{URLs: links(n), Count: perPage}
		sample.Links = map[string]*outline.Links{"page": {URLs: []string{fmt.Sprint(home, "/list/", n+1)}, Count: 1}, "follow": toProducts, "then": toProducts}
		samples = append(samples, sample)
	}
	sc.judge(t, after, rules, samples, after.listPage, func(name string, rules map[string]locate.Rule) bool {
		for n := listPages/2 + 1; n <= listPages; n++ {
			page := after.listPage(n).Whole()
			matches, found := page.Every(rules["each"].Chain()), page.Links(rules[name].Chain())
			switch {
			case name == "next" && (len(found) == 0 || found[0] != fmt.Sprint(home, "/list/", n+1)),
				name == "follow" && !slices.Equal(found, links(n)), name != "next" && name != "follow" && len(matches) != perPage:
				return false
			case name == "next", name == "follow", name == "each":
				continue
			}
			for i, match := range matches {
				if name == "then" && !slices.Equal(match.Links(rules[name].Chain()), links(n)[i:i+1]) ||
					name != "then" && !locate.Same(match.Read(rules[name]), after.item((n-1)*perPage + i + 1)[name]) {
					return false
				}
			}
		}
		return true
	})
}

// seeds returns the shops to redesign. TEST_REDESIGNS=FIRST+COUNT chooses others.
func seeds(count uint64) (all []shop) {
	var first uint64
	_, _ = fmt.Sscanf(os.Getenv("TEST_REDESIGNS"), "%d+%d", &first, &count)
	for seed := first; seed < first+count; seed++ {
		s := shop{redesign: redesign{seed}}
		if s.roll(4, "gone") == 0 {
			s.gone = []string{"price", "maker"}[s.roll(2, "which")]
		}
		all = append(all, s)
	}
	return all
}

var productRules = map[string]locate.Rule{
	"name": {CSS: "h1.name"}, "maker": {CSS: "p.maker"}, "sku": {CSS: "p.sku"}, "price": {CSS: "p.price", Type: "price"},
	"stock": {CSS: "span.count", Type: "int"}, "tags": {CSS: "ul.tags li", All: true},
}

func TestRandomRedesigns(t *testing.T) {
	t.Parallel()
	var sc score
	for _, s := range seeds(25) {
		sc.products(t, s, `<title>Shop</title>`+menu+`<main>[[related]]`+product+`</main>`, productRules)
		sc.lists(t, s)
	}
	sc.check(t)
}

// Each real page becomes a template: its title is the product's name wherever it stands, and
// the product's other values follow its main heading.
func TestRandomRedesignsOfRealPages(t *testing.T) {
	t.Parallel()
	answers, pages := testenv.Answers[struct{ Fields struct{ Title string } }](t, "recipes"), testenv.Pages(t, "recipes")
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(answers)), func(id string) bool {
		return !strings.Contains(pages[id], ">"+answers[id].Fields.Title+"</h1>")
	})
	var sc score
	for _, s := range seeds(8) {
		id := ids[s.roll(len(ids), "page")]
		template := strings.Replace(strings.ReplaceAll(pages[id], answers[id].Fields.Title, "[[name]]"),
			">[[name]]</h1>", `>[[name]]</h1>[[related]]<div class="offer"><p class="maker">[[maker]]</p>`+details+`</div>`, 1)
		rules, first := maps.Clone(productRules), s.productPages(template)(1)
		for _, r := range first.Whole().Rules(locate.Wanted{Name: "name", Value: s.item(1)["name"], After: []field.Step{}}) {
			if len(r.Searches()) == 1 {
				rules["name"] = r
				break
			}
		}
		sc.products(t, s, template, rules)
	}
	sc.check(t)
}
