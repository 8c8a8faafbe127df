package rules

import (
	"strconv"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/spiders"
)

// A sitemap is one of sitemap_urls.
type sitemap struct {
	request
	// callback cannot be the name of a page kind. Jobs store it.
	callback string
	filter   linkFilter
	to       *page
}

func (c *compiler) sitemap(n *node) sitemap {
	o := c.shorthand(n, sitemapShape, "url")
	return sitemap{
		request: c.request(n, o), callback: "sitemap:" + strconv.Itoa(len(c.sitemaps)+1),
		filter: c.linkFilter(o), to: c.destination(o["to"], c.firstPage()),
	}
}

func (s sitemap) start() *skitter.Request {
	return skitter.NewRequest(s.URL, nil, skitter.To(s.callback), baggage{SecretsFor: s.SecretsFor}.load)
}

func (s sitemap) handler() skitter.Callback {
	return spiders.Sitemap{
		Rules:  []spiders.SitemapRule{{Options: []skitter.Option{s.to.receive}}},
		Filter: func(entry spiders.SitemapEntry) bool { return entry.IsSitemap || s.filter.passes(entry.Loc) },
	}.Follow
}
