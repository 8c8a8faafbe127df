package spiders

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/robots"
	"github.com/skitter/skitter/internal/web/sitemap"
	"github.com/skitter/skitter/internal/web/weburl"
)

// A Sitemap says which of the pages in a site's sitemaps to visit.
type Sitemap struct {
	// Rules send each page to the first rule that matches it. A page that none matches is
	// skipped. With no rules, every page goes to Parse.
	Rules []SitemapRule
	// Sitemaps must match the URL of a further sitemap, in an index or in
	// robots.txt, for it to be read. Nil matches all.
	Sitemaps *regexp.Regexp
	// Alternates also visits each page in its other languages.
	Alternates bool
	// Since skips pages whose lastmod is earlier, and keeps those that have none.
	// Indexes are read regardless, since their dates are often stale.
	Since time.Time
	// Filter, if set, must accept each page and each sitemap in an index.
	Filter func(SitemapEntry) bool
}

// A SitemapRule sends some of a sitemap's pages to a callback.
type SitemapRule struct {
	// Allow must be found in the URL, and Deny must not. Either may be nil.
	Allow, Deny *regexp.Regexp
	Callback    skitter.Callback
	Options     []skitter.Option
}

// A SitemapEntry is a page or a further sitemap, as listed.
type SitemapEntry struct {
	Loc        string    // absolute
	LastMod    time.Time // zero if absent or illegible
	Alternates []string  // as written
	ChangeFreq string    // in lower case
	Priority   float64   // 0.5 if absent
	IsSitemap  bool
}

// Follow visits what p lists: p is a sitemap (XML, text, RSS or Atom, gzipped or
// not), an index or robots.txt. Further sitemaps come back to the callback that is
// running, with its request's data and errback.
//
// A sitemap may unpack to DOWNLOAD_MAXSIZE. If it breaks off, its whole entries
// are still visited, and the loss is counted by [skitter.Page.Drop].
func (s Sitemap) Follow(p *skitter.Page) error {
	base := weburl.NewBase(p.URL, nil)
	if isRobots(p.URL) {
		return s.followRobots(p, base)
	}
	entries := 0
	for entry, err := range sitemap.Parse(p.Body, int64(p.Crawler().Settings().Int("DOWNLOAD_MAXSIZE"))) {
		if err != nil && entries == 0 {
			return err
		}
		if err != nil {
			p.Drop(fmt.Errorf("%s %d: %w", sitemap.LostEntries, entries, err))
			break
		}
		entries++
		entry.Loc = absolute(base, entry.Loc)
		if err := s.followEntry(p, base, SitemapEntry(entry)); err != nil {
			return err
		}
	}
	return nil
}

func isRobots(url string) bool {
	path, _, _ := strings.Cut(weburl.Target(url), "?")
	return strings.HasSuffix(path, "/robots.txt")
}

func (s Sitemap) followRobots(p *skitter.Page, base *weburl.Base) error {
	listed := robots.Parse(p.Body).Sitemaps()
	if len(listed) == 0 {
		return errors.New("robots.txt names no sitemap; give the sitemap's own URL, often /sitemap.xml")
	}
	for _, url := range listed {
		if err := s.followSitemap(p, absolute(base, url)); err != nil {
			return err
		}
	}
	return nil
}

func (s Sitemap) followEntry(p *skitter.Page, base *weburl.Base, entry SitemapEntry) error {
	switch {
	case s.Filter != nil && !s.Filter(entry):
		return nil
	case entry.IsSitemap:
		return s.followSitemap(p, entry.Loc)
	case s.tooOld(entry.LastMod):
		p.Crawler().Stats().Inc("sitemap/unchanged", 1)
		return nil
	}
	err := s.followPage(p, entry.Loc)
	if s.Alternates {
		for _, url := range entry.Alternates {
			err = cmp.Or(err, s.followPage(p, absolute(base, url)))
		}
	}
	return err
}

// tooOld treats a time of midnight as a date alone, which may mean any time on that day.
func (s Sitemap) tooOld(lastMod time.Time) bool {
	if lastMod.IsZero() {
		return false
	}
	if hour, minute, second := lastMod.Clock(); hour+minute+second == 0 {
		lastMod = lastMod.AddDate(0, 0, 1).Add(-time.Nanosecond)
	}
	return lastMod.Before(s.Since)
}

func (s Sitemap) followSitemap(p *skitter.Page, url string) error {
	if !allowed(url, s.Sitemaps, nil) {
		return nil
	}
	from := p.Request
	// Nested sitemaps are parts of one list, so they do not add to the depth.
	r := &skitter.Request{URL: url, CallbackName: from.CallbackName, ErrbackName: from.ErrbackName, Data: from.Data}
	r.ResetDepth = true
	r.Priority = -1 // behind the pages listed so far, so that the queue never holds the whole site
	return p.Send(r)
}

func (s Sitemap) followPage(p *skitter.Page, url string) error {
	if len(s.Rules) == 0 {
		return p.Visit(url, nil)
	}
	for _, rule := range s.Rules {
		if allowed(url, rule.Allow, rule.Deny) {
			return p.Visit(url, rule.Callback, rule.Options...)
		}
	}
	p.Crawler().Stats().Inc("sitemap/unmatched", 1)
	return nil
}

func allowed(url string, allow, deny *regexp.Regexp) bool {
	return (allow == nil || allow.MatchString(url)) && (deny == nil || !deny.MatchString(url))
}

// absolute leaves a bad URL as written, so that sending it records why.
func absolute(base *weburl.Base, href string) string {
	if url, err := base.Resolve(href); err == nil {
		return url
	}
	return href
}
