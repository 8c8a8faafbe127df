package spiders_test

import (
	"fmt"
	"regexp"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/skittertest"
	"github.com/skitter/skitter/spiders"
)

type News struct {
	Since time.Time `arg:"since"`
}

func (*News) Name() string { return "news" }

var article = regexp.MustCompile(`/articles/\d+`)

func (s *News) Start(c *skitter.Start) error {
	return c.Visit("https://news.example/robots.txt", s.Sitemap)
}

func (s *News) Sitemap(p *skitter.Page) error {
	return spiders.Sitemap{
		Rules: []spiders.SitemapRule{{Allow: article, Callback: s.Article}},
		Since: s.Since,
	}.Follow(p)
}

func (s *News) Section(p *skitter.Page) error {
	return spiders.LinkRules{
		{Links: spiders.LinkExtractor{Allow: article}, Callback: s.Article},
		{Links: spiders.LinkExtractor{RestrictCSS: "nav"}}, // back to Section
	}.Follow(p)
}

func (*News) Article(p *skitter.Page) error {
	p.Emit(map[string]string{"title": p.CSS("h1").Text()})
	return nil
}

func ExampleSitemap() {
	news := &News{Since: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}
	out, err := skittertest.New(news).Call(news.Sitemap, skittertest.Response("https://news.example/sitemap.xml", "text/xml", `<urlset>
		<url><loc>https://news.example/articles/1</loc><lastmod>2024-06-01</lastmod></url>
		<url><loc>https://news.example/articles/2</loc><lastmod>2025-06-01</lastmod></url>
		<url><loc>https://news.example/about</loc></url></urlset>`))
	fmt.Println(skittertest.URLs(out), err)
	// Output: [https://news.example/articles/2] <nil>
}

func ExampleLinkRules() {
	news := &News{}
	out, _ := skittertest.New(news).Call(news.Section, skittertest.HTML("https://news.example/",
		`<nav><a href="/sport">Sport</a><a href="/articles/7">Top story</a></nav><a href="/terms">Terms</a>`))
	for _, r := range out.Requests {
		fmt.Println(r.CallbackName, r.URL)
	}
	// Output:
	// Article https://news.example/articles/7
	// Section https://news.example/sport
}
