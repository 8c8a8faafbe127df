package spiders_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/skittertest"
	"github.com/skitter/skitter/spiders"
)

const site = "https://shop.test"

var re = regexp.MustCompile

// shop hands the pages of Browse to follow.
type shop struct{ follow skitter.Callback }

func (*shop) Name() string                   { return "shop" }
func (*shop) Start(*skitter.Start) error     { return nil }
func (*shop) Parse(*skitter.Page) error      { return nil }
func (*shop) Product(*skitter.Page) error    { return nil }
func (s *shop) Browse(p *skitter.Page) error { return s.follow(p) }

// browse describes what follow makes of resp.
func browse(follow skitter.Callback, resp *skitter.Response, opts ...crawl.Option) string {
	s := &shop{follow}
	h := skittertest.New(s, opts...)
	out, err := h.Call(s.Browse, resp)
	var got []string
	for _, r := range out.Requests {
		got = append(got, r.CallbackName+strings.TrimPrefix(r.URL, site)+string(r.Data))
	}
	if err != nil || len(out.Invalid) > 0 {
		got = append(got, fmt.Sprint("error: ", err, out.Invalid))
	}
	if h.Crawler().Stats().Get("response_invalid_text_count") != nil {
		got = append(got, "read as text")
	}
	return strings.Join(got, " ")
}

func check(t *testing.T, name, got, want string) {
	t.Helper()
	if before, message, fails := strings.Cut(want, "error: "); got != want && (!fails || !strings.HasPrefix(got, before+"error: ") || !strings.Contains(got, message)) {
		t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestSitemap(t *testing.T) {
	const (
		index = `<sitemapindex><sitemap><loc>/new.xml</loc></sitemap><sitemap><loc>/old.xml.gz</loc><lastmod>2001-01-01</lastmod></sitemap></sitemapindex>`
		pages = `<urlset><url><loc>/p/1</loc><lastmod>2025-05-01</lastmod><link rel="alternate" hreflang="de" href="/de/p/1"/></url>
			<url><loc>/p/2</loc><lastmod>2025-05-01T08:00:00Z</lastmod><priority>0.9</priority></url><url><loc>/about</loc></url></urlset>`
	)
	noon := time.Date(2025, 5, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		name, path, body string
		sitemap          spiders.Sitemap
		want             string
	}{
		{"all", "/s.xml", pages, spiders.Sitemap{}, "Parse/p/1 Parse/p/2 Parse/about"},
		{"gzip", "/s.gz", gzipped(pages), spiders.Sitemap{}, "Parse/p/1 Parse/p/2 Parse/about"},
		{"text", "/s.txt", site + "/a\r\n" + site + "/b", spiders.Sitemap{}, "Parse/a Parse/b"},
		{"rules", "/s.xml", pages, spiders.Sitemap{Rules: []spiders.SitemapRule{
			{Allow: re(`/p/`), Deny: re(`2$`), Callback: new(shop).Product}, {Allow: re(`/p/`), Options: []skitter.Option{skitter.To("Browse")}},
		}}, "Product/p/1 Browse/p/2"},
		{"alternates", "/s.xml", pages, spiders.Sitemap{Alternates: true}, "Parse/p/1 Parse/de/p/1 Parse/p/2 Parse/about"},
		{"since", "/s.xml", pages, spiders.Sitemap{Since: noon}, "Parse/p/1 Parse/about"},
		{"filter", "/s.xml", pages, spiders.Sitemap{Filter: func(e spiders.SitemapEntry) bool { return e.Priority > 0.5 }}, "Parse/p/2"},
		{"index", "/s.xml", index, spiders.Sitemap{Since: noon}, "Browse/new.xml Browse/old.xml.gz"},
		{"part of an index", "/s.xml", index, spiders.Sitemap{Sitemaps: re(`new`)}, "Browse/new.xml"},
		{"robots", "/robots.txt", "User-agent: *\nSITEMAP: /s.xml", spiders.Sitemap{}, "Browse/s.xml"},
		{"robots without one", "/robots.txt", "User-agent: *", spiders.Sitemap{}, "error: names no sitemap"},
		{"a page instead", "/s.xml", "<html><body>Sorry", spiders.Sitemap{}, "error: not a sitemap"},
		{"cut short", "/s.xml", pages[:len(pages)-20], spiders.Sitemap{}, "Parse/p/1 Parse/p/2 error: after the first 2"},
		{"too large", "/s.gz", gzipped("<urlset>" + strings.Repeat(" ", 1<<20)), spiders.Sitemap{}, "error: too large"},
	} {
		resp := skittertest.Response(site+c.path, "application/octet-stream", c.body)
		check(t, c.name, browse(c.sitemap.Follow, resp, crawl.Set("DOWNLOAD_MAXSIZE", 1<<16)), c.want)
	}
}

const menu = `<nav><a href=" /c/tea?b=1&a=2#top " rel="NoFollow noopener">Tea <b>list</b></a><a href="/c/tea?b=1&a=2">again</a></nav>
<main><a href=/p/1>One</a><area href=/p/2><a href=/manual.PDF>m</a><a href=/x.tar.gz>x</a><img src=/i><a name=anchor>n</a></main>
<a href=//cdn.other.test:8443/>o</a><a href="javascript:go('/js')">j</a><a href=file:///etc/hosts>f</a><a href=mailto:a@b.test>@</a><a href="http://[">bad</a>`

func TestLinkExtractor(t *testing.T) {
	type extractor = spiders.LinkExtractor
	const tea, other = "/c/tea?b=1&a=2", "https://cdn.other.test:8443/"
	for name, c := range map[string]struct {
		extractor
		want string
	}{
		"default":       {extractor{}, tea + " /p/1 /p/2 " + other},
		"deny wins":     {extractor{Allow: re(`/p/`), Deny: re(`2$`)}, "/p/1"},
		"allow domains": {extractor{AllowDomains: []string{"Other.test"}}, other},
		"deny domains":  {extractor{DenyDomains: []string{site}}, other},
		"extensions":    {extractor{RestrictCSS: "main", DenyExtensions: []string{".tar.gz"}}, "/p/1 /p/2 /manual.PDF"},
		"regions":       {extractor{RestrictCSS: "nav", RestrictXPath: "//area"}, tea + " /p/2"},
		"text":          {extractor{RestrictText: re(`^(again|One)$`)}, tea + " /p/1"},
		"tags":          {extractor{RestrictCSS: "main", Tags: []string{"*"}, DenyTags: []string{"area"}, Attrs: []string{"*"}, DenyAttrs: []string{"name"}}, "/p/1 /i"},
		"canonical":     {extractor{RestrictCSS: "nav", Canonicalize: true, KeepRepeats: true}, "/c/tea?a=2&b=1 /c/tea?a=2&b=1"},
		"process value": {extractor{ProcessValue: re(`/js`).FindString}, "/js"},
		"bad query":     {extractor{RestrictCSS: "a["}, "error: bad query"},
		"no elements":   {extractor{RestrictXPath: "//a/@href"}, "error: searches elements"},
	} {
		links, err := c.Extract(skittertest.HTML(site+"/", menu))
		var got []string
		for _, link := range links {
			got = append(got, strings.TrimPrefix(link.URL, site))
		}
		if err != nil {
			got = append(got, "error: "+err.Error())
		}
		check(t, name, strings.Join(got, " "), c.want)
	}
	links, _ := extractor{}.Extract(skittertest.HTML(site+"/", menu))
	if want := (spiders.Link{URL: site + tea, Text: "Tea list", Fragment: "top", NoFollow: true}); links[0] != want {
		t.Errorf("the first link is %+v", links[0])
	}
}

func TestLinkRules(t *testing.T) {
	rules := spiders.LinkRules{
		{Links: spiders.LinkExtractor{Allow: re(`/p/`)}, Callback: new(shop).Product, ProcessRequest: func(r *skitter.Request, link spiders.Link, _ *skitter.Page) *skitter.Request {
			if link.Text == "" {
				return nil
			}
			skitter.WithData(link.Text)(r)
			return r
		}},
		{ProcessLinks: func(links []spiders.Link) []spiders.Link { return links[:1] }},
	}
	check(t, "in order", browse(rules.Follow, skittertest.HTML(site, menu)), `Product/p/1"One" Browse/c/tea?b=1&a=2`)
	check(t, "not HTML", browse(rules.Follow, skittertest.Response(site, "image/png", menu)), "")
	misspelt := spiders.LinkRules{{Options: []skitter.Option{skitter.To("Prodcut")}}}
	check(t, "misspelt", browse(misspelt.Follow, skittertest.HTML(site, menu)), `error: did you mean "Product"`)
}
