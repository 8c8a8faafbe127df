package rules_test

import (
	"slices"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/rules"
)

func TestFollowLeadsToPageKinds(t *testing.T) {
	s := serve(t, pages{
		"/list/1": `<nav><a href="2#top">2</a></nav><ul><li><a href="/p/1">x</a><li><a href="/p/1/reviews">y</a><li><a href="/about">z</a></ul>`,
		"/list/2": `<nav><a href="1">1</a><a href="/logout">out</a></nav><ul><li><a href="/p/1">x</a><li><b>/p/2</b></ul>`,
		"/p/1":    `<h1>One</h1>`,
		"/p/2":    `<h1>Two</h1>`,
	}.ServeHTTP)
	got := s.crawl(t, `
name: shop
start_urls: BASE/list/1
deny: /logout
pages:
  list:
    follow:
      - nav a
      - {css: "li a, li b", allow: /p/, deny: [reviews$], to: product}
  product:
    fields:
      title: h1
`)
	got.wantItems(t, `{"title":"One"}`, `{"title":"Two"}`)
	wantLines(t, "requests", s.requests(), "GET /list/1", "GET /list/2", "GET /p/1", "GET /p/2")
	if got.Fates[skitter.FateIgnored] != 1 {
		t.Errorf("fates %v, want the denied link counted", got.Fates)
	}
}

func TestFollowingEveryLinkSurvivesDownloads(t *testing.T) {
	s := serve(t, pages{
		"/":          `<h1>Home</h1><a href=data.json></a><a href=rows.csv></a><map><area href=/map></map><a href="mailto:a@b.test"></a><a name=x>y</a>`,
		"/data.json": `{"h1": 1}`,
		"/rows.csv":  "a,b\n1,2,3\n",
		"/map":       `<h1>Map</h1>`,
	}.ServeHTTP)
	s.crawl(t, `{name: all, start_urls: BASE, pages: {page: {follow: {}, each: h1, fields: {h1: {xpath: .}}}}}`).
		wantItems(t, `{"h1":"Home"}`, `{"h1":"Map"}`)
}

func TestFollowReadsJSONAndXPath(t *testing.T) {
	s := serve(t, pages{
		"/1": `{"n": 1, "next": "/2", "more": ["/x"]}`,
		"/2": `{"n": 2, "next": null}`,
		"/x": `<?xml version="1.0"?><r><n>3</n><see to="/y"/></r>`,
		"/y": `<?xml version="1.0"?><r><n>4</n></r>`,
	}.ServeHTTP)
	s.crawl(t, `
name: api
start_urls: BASE/1
pages:
  json:
    follow: [{json: $.next}, {json: "$.more[*]", to: xml}]
    fields: {n: {json: $.n}}
  xml:
    follow: {xpath: //see/@to}
    fields: {n: {css: n, type: int}}
`).wantItems(t, `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`)
}

func TestSitemaps(t *testing.T) {
	const urlset = `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`
	s := serve(t, pages{
		"/robots.txt": "Sitemap: BASE/index.xml\n",
		"/index.xml":  `<?xml version="1.0"?><sitemapindex><sitemap><loc>BASE/all.xml</loc></sitemap></sitemapindex>`,
		"/all.xml":    urlset + `<url><loc>BASE/p/1</loc></url><url><loc>BASE/p/old</loc></url><url><loc>BASE/blog</loc></url></urlset>`,
		"/few.xml":    urlset + `<url><loc>BASE/about</loc></url></urlset>`,
		"/p/1":        `<h1>One</h1>`,
		"/about":      `<h1>About</h1>`,
	}.ServeHTTP)
	got := s.crawl(t, `
name: maps
sitemap_urls:
  - BASE/few.xml
  - {url: BASE/robots.txt, allow: /p/, deny: old$, to: product}
pages:
  any: {fields: {page: h1}}
  product: {fields: {product: h1}}
`)
	got.wantItems(t, `{"page":"About"}`, `{"product":"One"}`)
	wantLines(t, "requests", s.requests(), "GET /few.xml", "GET /about", "GET /index.xml", "GET /all.xml", "GET /p/1")
}

func TestAllowedDomains(t *testing.T) {
	for keys, want := range map[string][]string{
		`start_urls: ["https://WWW.Shop.test:8443/a", "http://shop.test", "http://www.test"]`: {"shop.test", "www.test"},
		`sitemap_urls: https://maps.test/s.xml`:                                               {"maps.test"},
		`start_urls: https://a.test, login: {url: "https://id.test", form: {u: x}}`:           {"a.test", "id.test"},
		`start_urls: https://a.test, allowed_domains: ["https://B.test/x", "*.c.test"]`:       {"b.test", "c.test"},
		`start_urls: https://a.test, allowed_domains: ["*"]`:                                  nil,
	} {
		file, err := rules.Parse("test.yaml", []byte("{name: x, pages: {p: {}}, "+keys+"}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := file.Spider().(skitter.Configured).Config().AllowedDomains; !slices.Equal(got, want) {
			t.Errorf("%s allows %q, want %q", keys, got, want)
		}
	}
}

func TestAPagerThatLeadsBackGivesTheFirstPageOnce(t *testing.T) {
	const rows = `<li>a</li><li>b</li>`
	s := serve(t, pages{
		"/":       `<h1>All</h1>` + rows + `<a href=/page/2>2</a>`,
		"/page/2": `<h1>All</h1><li>c</li><a href=/page/1>1</a>`,
		"/page/1": `<h1>All</h1>` + rows + `<a href=/red>red</a>`,
		"/red":    `<h1>Red</h1>` + rows,
	}.ServeHTTP)
	s.crawl(t, `{name: x, start_urls: BASE, pages: {list: {follow: a, each: li, fields: {n: li, of: {css: h1, from: page}}}}}`).
		wantItems(t, `{"n":"a","of":"All"}`, `{"n":"a","of":"Red"}`, `{"n":"b","of":"All"}`, `{"n":"b","of":"Red"}`, `{"n":"c","of":"All"}`)
}

func TestCellsLeadToTheLinksInThem(t *testing.T) {
	s := serve(t, pages{
		"/":  `<table><tr><th>Name<th>Town<tr><td><a href=/a>No. 12/2024</a><td>Ely</table><h2><a href=/b>More</a></h2>`,
		"/a": `<h1>A`,
		"/b": `<h1>B`,
	}.ServeHTTP)
	s.crawl(t, `
name: t
start_urls: [BASE/]
pages:
  list:
    follow: {css: h2, to: more}
    each: {table: table}
    fields:
      town: {column: Town}
    then: {column: Name, to: detail}
  detail: {fields: {title: h1}}
  more: {fields: {title: h1}}
`).wantItems(t, `{"town":"Ely","title":"A"}`, `{"title":"B"}`)
}

func TestAnArrayOfLinksIsFollowed(t *testing.T) {
	s := serve(t, pages{"/": `{"links": ["/a", "/b"], "none": []}`, "/a": `<h1>A`, "/b": `<h1>B`}.ServeHTTP)
	s.crawl(t, `{name: t, start_urls: BASE, pages: {list: {follow: {json: $.*, to: detail}}, detail: {fields: {title: h1}}}}`).
		wantItems(t, `{"title":"A"}`, `{"title":"B"}`)
}
