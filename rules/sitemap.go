package rules

import (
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

func (s sitemap) start() *skitter.Request {
	return skitter.NewRequest(s.URL, nil, skitter.To(s.callback), requestData{SecretsFor: s.SecretsFor}.load)
}

func (s sitemap) handler() skitter.Callback {
	return spiders.Sitemap{
		Rules:  []spiders.SitemapRule{{Options: []skitter.Option{s.to.receive}}},
		Filter: func(entry spiders.SitemapEntry) bool { return entry.IsSitemap || s.filter.passes(entry.Loc) },
	}.Follow
}
