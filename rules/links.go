package rules

import (
	"iter"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/outputlimit"
	"github.com/skitter/skitter/selector"
)

// links returns the matches' links to this kind of page.
func (pg *page) links(from *skitter.Page, matches field.Value) (links []string) {
	linksOf, size := from.Links, 0
	if pg.render != nil {
		linksOf = from.LinksWithFragments
	}
	for selection := range withAnchors(matches) {
		found := linksOf(selection)
		if links == nil {
			links = found
			continue
		}
		for _, link := range found {
			size += outputlimit.Entry + len(link)
		}
		if from.OutputMeter().Admit(size) != nil {
			return nil // the page fails
		}
		links = append(links, found...)
	}
	return links
}

// withAnchors yields the matches, with the link inside a cell or a heading in place of that.
func withAnchors(matches field.Value) iter.Seq[selector.Selection] {
	return func(yield func(selector.Selection) bool) {
		for selection := range matches.Selections() {
			if !hasAnchors(selection) {
				if !yield(selection) {
					return
				}
				continue
			}
			for match := range selection.All() {
				if anchor := convert.Anchor(match); anchor.Len() > 0 {
					match = anchor
				}
				if !yield(match) {
					return
				}
			}
		}
	}
}

func hasAnchors(selection selector.Selection) bool {
	for match := range selection.All() {
		if convert.Anchor(match).Len() > 0 {
			return true
		}
	}
	return false
}
