package crawl_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A generatedSite is a shop that changes a little each night, in one of several styles.
type generatedSite struct {
	style     siteStyle
	perPage   int
	framed    bool   // its pages have a header and a footer
	pastEnd   string // how it answers a page number past the end
	alwaysOn  bool   // the last page of a list links to one more
	base      string
	elsewhere string // another site, outside the allowed domains

	mu         sync.Mutex
	night      int
	categories [][]int // of products, the newest first
	prices     map[int]int
	lastID     int
	priceClass string
	faults     map[string]fault // by the page's name
	hit        []string         // the faults that were served
}

type siteStyle struct{ name, rules string }

const productRules = `
  product: {fields: {id: .id, name: h1, price: .price, url: {from: url}}}`

var siteStyles = []siteStyle{
	{"links", `
start_urls: [BASE/]
pages:
  home: {follow: {css: a.category, to: list}}
  list: {follow: [a.next, {css: a.product, to: product}]}` + productRules},
	{"pager", `
start_urls: [BASE/]
pages:
  list: {follow: [a.category, a.page, {css: a.product, to: product}]}` + productRules},
	{"then", `
start_urls: [BASE/]
pages:
  home: {follow: {css: a.category, to: list}}
  list: {follow: a.next, each: li, fields: {id: .id}, then: {css: a, to: product}}
  product: {fields: {name: h1, price: .price}}`},
	{"rows", `
start_urls: [BASE/]
pages:
  home: {follow: {css: a.category, to: list}}
  list: {follow: a.next, each: li, fields: {id: .id, price: .price}}`},
	{"counted", `
start_urls: [BASE/]
pages:
  home: {follow: {css: a.category, to: list}}
  list: {next: {param: page}, each: li, fields: {id: .id, price: .price}}`},
	{"sitemap", `
sitemap_urls: [BASE/sitemap.xml]
pages:` + productRules},
	{"api", `
start_urls: [BASE/api/0, BASE/api/1, BASE/api/2]
pages:
  list: {next: {param: page}, each: {json: "$.items[*]"}, fields: {id: {json: $.id}, price: {json: $.price}}}`},
	{"cursor", `
start_urls: [BASE/api/0, BASE/api/1, BASE/api/2]
pages:
  list: {next: {param: after, json: $.after}, each: {json: "$.items[*]"}, fields: {id: {json: $.id}, price: {json: $.price}}}`},
}

func generateSite(random *rand.Rand, style siteStyle) *generatedSite {
	s := &generatedSite{
		style: style, perPage: 4 + random.IntN(9), framed: random.IntN(3) > 0, alwaysOn: random.IntN(4) == 0,
		pastEnd: []string{"empty", "404", "400"}[random.IntN(3)], categories: make([][]int, 3), prices: map[int]int{}, priceClass: "price",
	}
	for category, size := range []int{40 + random.IntN(30), 15 + random.IntN(20), 1 + random.IntN(4)} {
		for range size {
			s.add(category)
		}
	}
	return s
}

func (s *generatedSite) add(category int) {
	s.lastID++
	s.categories[category], s.prices[s.lastID] = slices.Insert(s.categories[category], 0, s.lastID), s.lastID
}

// churn adds, removes and reprices a few products. The smallest category is sometimes empty.
func (s *generatedSite) churn(random *rand.Rand) {
	for category, ids := range s.categories {
		for _, id := range slices.Clone(ids) {
			switch chance := random.Float64(); {
			case chance < 0.04 || category == 2 && chance < 0.25:
				s.categories[category] = slices.DeleteFunc(s.categories[category], func(other int) bool { return other == id })
				delete(s.prices, id)
			case chance > 0.9:
				s.prices[id]++
			}
		}
		for range []int{random.IntN(5), random.IntN(3), random.IntN(2)}[category] {
			s.add(category)
		}
	}
}

// A fault is a wrong answer for one page.
type fault string

var (
	// pageFaults may strike any page.
	pageFaults = []fault{"500", "403", "400", "451", "offsite", "to home", "challenge", "blank", "home page", "login form", "error object"}
	// listFaults are for lists too. From a product, a 404 is the site's word that it is gone.
	listFaults = append([]fault{"404", "410", "cut"}, pageFaults...)
)

// misbehave chooses the night's faults.
func (s *generatedSite) misbehave(random *rand.Rand) {
	pick := func(from []fault) fault { return from[random.IntN(len(from))] }
	ids := slices.Sorted(maps.Keys(s.prices))
	category := random.IntN(3)
	pages := max(1, s.pagesOf(category))
	switch random.IntN(7) {
	case 0:
		s.faults[productName(ids[random.IntN(len(ids))])] = pick(pageFaults)
	case 1:
		for f, i := pick(append([]fault{"404"}, pageFaults...)), len(ids)/10; i < len(ids); i++ {
			s.faults[productName(ids[i])] = f
		}
	case 2: // the site begins to block in mid-list
		for f, page := pick([]fault{"challenge", "error object", "403"}), 1+random.IntN(pages); page < pages+3; page++ {
			s.faults[listName(category, page)] = f
		}
	case 3:
		s.priceClass = "amount"
	default:
		s.faults[listName(category, 1+random.IntN(pages))] = pick(listFaults)
	}
}

func productName(id int) string          { return fmt.Sprintf("product %d", id) }
func listName(category, page int) string { return fmt.Sprintf("list %d page %d", category, page) }

func (s *generatedSite) pagesOf(category int) int {
	return (len(s.categories[category]) + s.perPage - 1) / s.perPage
}

func (s *generatedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, status, body := s.answer(r)
	f := s.faults[name]
	if f != "" {
		s.hit = append(s.hit, name+": "+string(f))
	}
	switch f {
	case "":
	case "offsite":
		http.Redirect(w, r, s.elsewhere+"/queue", http.StatusFound)
		return
	case "to home":
		http.Redirect(w, r, "/", http.StatusFound)
		return
	case "challenge":
		status, body = http.StatusOK, `<title>Just a moment...</title><div id=challenge><h1>Checking your browser</h1></div>`
	case "blank":
		status, body = http.StatusOK, ""
	case "home page":
		status, body = http.StatusOK, s.home()
	case "login form":
		status, body = http.StatusOK, `<h1>Sign in</h1><form method=post><input name=user><input type=password name=password></form>`
	case "error object":
		status, body = http.StatusOK, `{"error": "rate limited"}`
	case "cut":
		if strings.HasPrefix(body, "{") || strings.HasPrefix(body, "<?xml") { // nothing shows that HTML is cut
			body = body[:len(body)*2/3]
		}
	default:
		status, _ = strconv.Atoi(string(f))
		body = "no"
	}
	switch {
	case strings.HasPrefix(body, "{"):
		w.Header().Set("Content-Type", "application/json")
	case strings.HasPrefix(body, "<?xml"):
		w.Header().Set("Content-Type", "application/xml")
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
	}
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

// answer returns a page's name, and what the site says when it is well.
func (s *generatedSite) answer(r *http.Request) (name string, status int, body string) {
	section, number, _ := strings.Cut(strings.TrimSuffix(r.URL.Path[1:], ".xml"), "/")
	n, _ := strconv.Atoi(number)
	page, _ := strconv.Atoi(r.FormValue("page"))
	if _, cursor, found := strings.Cut(r.FormValue("after"), "-"); found {
		page, _ = strconv.Atoi(cursor)
	}
	page = max(page, 1)
	switch section {
	case "":
		return "home", http.StatusOK, s.home()
	case "product":
		if price, live := s.prices[n]; live {
			return productName(n), http.StatusOK, s.frame(fmt.Sprintf(`<h1>Lamp</h1><p class=id>%d</p><p class=%s>%d</p>`, n, s.priceClass, price))
		}
	case "sitemap":
		return "index", http.StatusOK, s.sitemapIndex()
	case "category", "api", "part":
		status, body = s.list(section, n, page)
		return listName(n, page), status, body
	}
	return "", http.StatusNotFound, "no"
}

func (s *generatedSite) frame(content string) string {
	if !s.framed {
		return content
	}
	return `<title>Shop</title><header class=top><span class=logo>Lamps</span></header><main id=content>` + content + `</main><footer class=end>Bye</footer>`
}

func (s *generatedSite) home() string {
	return s.frame(`<h1>Welcome</h1><nav class=menu><a class=category href=/category/0>a</a><a class=category href=/category/1>b</a><a class=category href=/category/2>c</a></nav>`)
}

func (s *generatedSite) sitemapIndex() string {
	var index strings.Builder
	for category := range s.categories {
		for page := range s.pagesOf(category) {
			fmt.Fprintf(&index, "<sitemap><loc>%s/part/%d.xml?page=%d</loc></sitemap>", s.base, category, page+1)
		}
	}
	return `<?xml version="1.0"?><sitemapindex>` + index.String() + "</sitemapindex>"
}

func (s *generatedSite) list(section string, category, page int) (status int, body string) {
	all, pages := s.categories[category], s.pagesOf(category)
	ids := all[min(len(all), (page-1)*s.perPage):min(len(all), page*s.perPage)]
	if len(ids) == 0 && page > 1 && s.pastEnd != "empty" && (s.pastEnd == "404" || s.style.name == "api" || s.style.name == "counted") {
		status, _ = strconv.Atoi(s.pastEnd)
		return status, `{"code": "no such page"}`
	}
	hasNext := page < pages || s.alwaysOn && page == pages
	switch section {
	case "api":
		answer := map[string]any{"after": nil}
		items := []map[string]string{}
		for _, id := range ids {
			items = append(items, map[string]string{"id": strconv.Itoa(id), s.priceClass: strconv.Itoa(s.prices[id])})
		}
		if answer["items"] = items; hasNext {
			answer["after"] = fmt.Sprintf("night%d-%d", s.night, page+1)
		}
		data, _ := json.Marshal(answer)
		return http.StatusOK, string(data)
	case "part":
		for _, id := range ids {
			body += fmt.Sprintf("<url><loc>%s/product/%d</loc></url>", s.base, id)
		}
		return http.StatusOK, `<?xml version="1.0"?><urlset>` + body + "</urlset>"
	}
	body = "<h1>Lamps</h1><ul class=products>"
	for _, id := range ids {
		body += fmt.Sprintf(`<li><a class=product href=/product/%d>Lamp</a><b class=id>%[1]d</b><i class=%s>%d</i>`, id, s.priceClass, s.prices[id])
	}
	body += "</ul>"
	if hasNext {
		body += fmt.Sprintf(`<a class=next href="?page=%d">next</a>`, page+1)
	}
	for other := page + 1; other <= min(page+2, pages); other++ {
		body += fmt.Sprintf(`<a class=page href="?page=%d">%[1]d</a>`, other)
	}
	return http.StatusOK, s.frame(body)
}
