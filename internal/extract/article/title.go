package article

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/skitter/skitter/internal/base/tree"
)

// Title returns the headline, or else the page's title without the site's name.
func (a *Article) Title() string {
	p := a.page
	if p.headline != tree.None {
		return p.headingText(p.headline)
	}
	title := cmp.Or(p.head.meta["og:title"], p.head.title)
	for _, separator := range [...]string{" | ", " :: ", " — ", " – ", " · ", " - "} {
		i := strings.LastIndex(title, separator)
		if i < 0 {
			continue
		}
		before, after := title[:i], title[i+len(separator):]
		if site := p.head.meta["og:site_name"]; before == site {
			return after
		} else if after == site || separator != " - " || len(before) > len(after) {
			return before
		}
	}
	return title
}

// headingText leaves out the links that tools put in a heading, such as "[edit]" and "¶".
func (p *page) headingText(id tree.ID) string {
	return tidy(strings.TrimRight(p.plainText(id, hidden|control|navigation), "¶"))
}

// findHeadline returns the heading that agrees best with the page's title, where an <h1> has a head start.
func (p *page) findHeadline() tree.ID {
	const headStart = 0.35 // which any other heading has to pass
	titles := [...]string{simplify(p.head.meta["og:title"]), simplify(p.head.title)}
	site := simplify(p.head.meta["og:site_name"])
	best, top := tree.None, headStart
	var end tree.ID
	for id, n := range p.kept(p.body) {
		if n.tag != heading || id < end || p.doc.LocalName(id) > "h3" {
			continue
		}
		end = p.doc.End(id)
		text := simplify(p.headingText(id))
		if text == "" || text == site {
			continue
		}
		score := max(agreement(text, titles[0]), agreement(text, titles[1]))
		if score > 0.3 && (strings.HasPrefix(titles[0], text) || strings.HasPrefix(titles[1], text)) { // the site's name tends to come last
			score += 0.3
		}
		if p.doc.LocalName(id) == "h1" {
			score += headStart + min(float64(len(text)), 40)/400 // a site's name is shorter than a headline
		}
		if score > top {
			best, top = id, score
		}
	}
	return best
}

// agreement returns the part of the longer text that the shorter one is, or 0 if it is no part of it.
func agreement(a, b string) float64 {
	if len(a) < len(b) {
		a, b = b, a
	}
	if !strings.Contains(a, b) {
		return 0
	}
	return float64(len(b)) / float64(len(a))
}

// simplify reduces the start of a text to its letters and digits, in lower case.
func simplify(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text[:min(len(text), 1000)])
}
