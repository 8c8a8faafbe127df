// Package spiders provides the usual ways to find a site's pages: [Sitemap] reads its
// sitemaps, and [LinkRules] follow its links by ordered rules.
//
// Each is a plain value that a spider's own callback passes its page to. They keep no
// state and download nothing themselves, so the spider can be resumed like any other.
package spiders
