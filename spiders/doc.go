// Package spiders holds the usual ways to get around a site: by its sitemaps, and
// by ordered rules for its links. Each is a value that a spider's own callback
// hands its page to, so the spider stays an ordinary one that can be resumed.
package spiders
