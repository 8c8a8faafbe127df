package sitemap

import (
	"net/mail"
	"strconv"
	"strings"
	"time"
)

// A draft is an entry whose element is still open.
type draft struct {
	Entry
	element, prefix string
	permalink       string // stands in for a feed item's missing link
}

// set takes the text of a child element. Those of extensions, such as
// image:loc, are told apart by their prefix.
func (d *draft) set(name string, text []byte) {
	switch strings.TrimPrefix(name, d.prefix) {
	case "loc", "link":
		if d.Loc == "" {
			d.Loc = string(text)
		}
	case "guid":
		if isWebURL(string(text)) {
			d.permalink = string(text)
		}
	case "lastmod", "updated", "published", "pubdate", "dc:date", "atom:updated":
		if date := parseDate(string(text)); date.After(d.LastMod) {
			d.LastMod = date
		}
	case "changefreq":
		d.ChangeFreq = strings.ToLower(string(text))
	case "priority":
		if p, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64); err == nil && p >= 0 && p <= 1 {
			d.Priority = p
		}
	}
}

// dateLayouts are the W3C's, followed by the variations that sites write.
var dateLayouts = []string{
	time.RFC3339, "2006-1-2", "2006-01-02T15:04Z07:00", "2006-01", "2006",
	"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 UTC",
	"2006-01-02Z07:00", "2006/1/2", "20060102",
}

func parseDate(text string) time.Time {
	iso := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, iso); err == nil {
			return date
		}
	}
	date, _ := mail.ParseDate(text)
	return date
}

// LostEntries begins the reason that a job stores for a sitemap which breaks off. By it the
// checks know that a branch of the site is cut off, and not just one item invalid.
const LostEntries = "the sitemap's entries after the first"
