// Package autocrawl is the spider of `skitter extract`: it gives the article or the
// product of one page, or of every page of a site, with no rules.
//
// It uses only what any spider may. An item's key is its URL, so a job reports an
// edited page as changed. A page is taken for a copy of another only once that other
// has been read, and its item given, so no wrong canonical link can lose a document.
package autocrawl

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/auto"
	"github.com/skitter/skitter/internal/web/robots"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
	"github.com/skitter/skitter/spiders"
)

// Spider is the spider. Its fields are arguments, so that a job refuses to resume with others.
type Spider struct {
	URL     string `arg:"url"`
	Product bool   `arg:"product"`
	Crawl   bool   `arg:"crawl"`
	Render  bool   `arg:"render"`

	originals originals
}

// Name implements [skitter.Spider].
func (*Spider) Name() string { return "extract" }

// optionalFields are those that a good page may lack. The checks go by the others.
var optionalFields = []string{"author", "published", "language", "currency", "sku", "brand", "gtin", "image", "availability"}

// Config implements [skitter.Configured].
func (s *Spider) Config() skitter.Config {
	config := skitter.Config{Key: []string{"url"}, WantsItems: true, Settings: map[string]any{"CHECK_IGNORE_FIELDS": optionalFields}}
	if start, err := weburl.Parse(s.URL); err == nil && s.Crawl {
		config.AllowedDomains = []string{strings.TrimPrefix(weburl.Host(start), "www.")}
	}
	return config
}

// Start implements [skitter.Spider].
func (s *Spider) Start(start *skitter.Start) error {
	if !s.Crawl {
		return start.Visit(s.URL, s.Only, s.loading)
	}
	return start.Visit(s.URL, s.Page, s.loading)
}

// loading is the option that says how pages are loaded.
func (s *Spider) loading(r *skitter.Request) {
	if s.Render {
		r.Render = &skitter.Render{}
	}
}

// Only gives the item of the one page that was asked for, whatever that says of itself.
func (s *Spider) Only(p *skitter.Page) error {
	doc, ok := s.read(p.Response)
	switch {
	case ok:
		p.Emit(doc.item)
		return nil
	case s.Product && auto.IsHTML(p.Header, p.Body):
		return errors.New("the page is not that of one product; to find a shop's products add --crawl, and if scripts build the page, --render")
	}
	return NoArticle(p.Response)
}

// NoArticle explains why a page has no article.
func NoArticle(page *skitter.Response) error {
	if !auto.IsHTML(page.Header, page.Body) {
		return fmt.Errorf("the answer is %q, not a web page", page.Header.Get("Content-Type"))
	}
	return errors.New("the page has no text; if scripts build it, add --render")
}

// Page gives the item of a page of the site, and follows its links.
func (s *Spider) Page(p *skitter.Page) error {
	var within scope
	if err := p.Data(&within); err != nil {
		return err
	}
	isStart := within == ""
	if isStart {
		within = scopeOf(s.URL, p.URL)
	}
	switch isHTML := auto.IsHTML(p.Header, p.Body); {
	case isStart && !isHTML:
		return s.sitemap(within.site()).Follow(p)
	case isStart:
		if err := s.findSitemaps(p, within); err != nil {
			return err
		}
	case !isHTML || !s.reach(within).has(p.URL): // as after a redirect
		return nil
	}
	if !forbids(p.Response, "noindex") {
		s.emitOnce(p, s.reach(within))
	} else {
		p.Crawler().Stats().Inc("extract/noindex", 1)
		if isStart {
			p.Logger().Warn("the first page says noindex, and pages that do give no item", "url", weburl.Redacted(p.URL))
		}
	}
	if !isStart && (forbids(p.Response, "nofollow") || !within.has(p.URL)) {
		return nil
	}
	return s.follow(p, within)
}

// reach returns where items may be. A shop's products are seldom in the folder of their category.
func (s *Spider) reach(within scope) scope {
	if s.Product {
		return within.site()
	}
	return within
}

func (s *Spider) follow(p *skitter.Page, within scope) error {
	links, err := spiders.LinkExtractor{}.Extract(p.Response)
	if err != nil {
		return err
	}
	for _, link := range links {
		if !link.NoFollow && s.reach(within).has(link.URL) {
			if err := p.Visit(link.URL, s.Page, skitter.WithData(within), s.loading); err != nil {
				return err
			}
		}
	}
	return nil
}

var directiveSeparators = regexp.MustCompile(`[\s,]+`)

// forbids reports whether a page's robots tag or header has this directive, for every crawler.
func forbids(page *skitter.Response, directive string) bool {
	lists := page.HTML().CSS(`meta[name="robots" i]::attr(content)`, selector.OnNoMatch(nil)).GetAll()
	for _, list := range append(lists, page.Header.Values("X-Robots-Tag")...) {
		words := directiveSeparators.Split(strings.ToLower(strings.TrimSpace(list)), -1)
		if strings.HasSuffix(words[0], ":") && !strings.HasPrefix(words[0], "max-") { // it is for one named crawler
			continue
		}
		for i, word := range words {
			if word == directive || word == "none" && (i == 0 || !strings.HasSuffix(words[i-1], ":")) {
				return true
			}
		}
	}
	return false
}

// findSitemaps visits those that robots.txt names, or else the usual one.
func (s *Spider) findSitemaps(p *skitter.Page, within scope) error {
	origin := weburl.Origin(p.URL)
	var listed []string
	if file, err := p.Fetch(&skitter.Request{URL: origin + "/robots.txt"}); err == nil {
		listed = robots.Parse(file.Body).Sitemaps()
	}
	if len(listed) == 0 {
		listed = []string{origin + "/sitemap.xml"}
	}
	for _, url := range listed {
		// The links still lead to the site's pages, so a sitemap that is missing is no failure.
		missing := skitter.Options{AllowStatus: []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone}}
		if err := p.Visit(url, s.Sitemap, skitter.WithData(within), skitter.WithOptions(missing)); err != nil {
			return err
		}
	}
	return nil
}

// Sitemap visits the pages that a sitemap lists.
func (s *Spider) Sitemap(p *skitter.Page) error {
	var within scope
	if err := p.Data(&within); err != nil || p.Status != http.StatusOK {
		return err
	}
	if err := s.sitemap(within).Follow(p); err != nil { // many sites answer any path with a page
		p.Logger().Info("no sitemap here; following links", "url", weburl.Redacted(p.URL), "reason", err)
	}
	return nil
}

func (s *Spider) sitemap(within scope) spiders.Sitemap {
	return spiders.Sitemap{
		Rules:  []spiders.SitemapRule{{Callback: s.Page, Options: []skitter.Option{skitter.WithData(within), s.loading}}},
		Filter: func(entry spiders.SitemapEntry) bool { return entry.IsSitemap || within.has(entry.Loc) },
	}
}
