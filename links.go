package skitter

import (
	"strings"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/outputlimit"
	"github.com/skitter/skitter/selector"
)

// Links returns the absolute URL of each match, without fragments or repeats. It takes a
// match's href, or else its text. An <a> or <area> without an href is skipped. A link that
// is not a valid URL is returned as written, so that a request for it gets the fate
// [FateBadURL].
func (r *Response) Links(matches selector.Selection) []string { return r.links(matches, false) }

// LinksWithFragments is Links for pages that are rendered, in which a fragment may
// choose the content.
func (r *Response) LinksWithFragments(matches selector.Selection) []string {
	return r.links(matches, true)
}

func (r *Response) links(matches selector.Selection, keepFragments bool) []string {
	if matches.Len() == 0 {
		return nil
	}
	base := r.read().base()
	var links []string
	meter, size := r.readersMeter(), 0
	// Most of a page's links repeat, so they are weeded out before resolving.
	expected := min(matches.Len(), 256)
	written, resolved := make(map[string]struct{}, expected), make(map[string]struct{}, expected)
	for match := range matches.All() {
		href, ok := linkIn(match)
		if ok && convert.XMLBases(match) != nil {
			if absolute, err := convert.Resolve(href, match, base.Resolve); err == nil {
				href = absolute
			}
		}
		if !keepFragments {
			href, _, _ = strings.Cut(href, "#")
		}
		if _, repeat := written[href]; repeat || !ok {
			continue
		}
		written[href] = struct{}{}
		link, err := base.Resolve(href)
		if err != nil {
			link = href
		}
		if _, repeat := resolved[link]; !repeat {
			resolved[link] = struct{}{}
			size += outputlimit.Entry + len(link)
			if meter.Admit(size) != nil {
				return nil // the page fails
			}
			if links == nil {
				links = make([]string, 0, expected)
			}
			links = append(links, link)
		}
	}
	return links
}

func linkIn(match selector.Selection) (string, bool) {
	if match.Kind() != selector.KindElement {
		return match.Get(), match.Kind() != selector.KindNull
	}
	if href, ok := match.Attr("href"); ok {
		return href, true
	}
	if name := match.Name(); name == "a" || name == "area" || name == "button" {
		return "", false
	}
	text := match.Text()
	return text, text != ""
}
