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
	for selection := range linkHolders(matches) {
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

// linkHolders yields the matches, each replaced by what holds its links if that is inside it.
func linkHolders(matches field.Value) iter.Seq[selector.Selection] {
	return func(yield func(selector.Selection) bool) {
		for selection := range matches.Selections() {
			if !hasInnerLinks(selection) { // the common case, which is read in one go
				if !yield(selection) {
					return
				}
				continue
			}
			for match := range selection.All() {
				if inner, ok := innerLinks(match); ok {
					match = inner
				}
				if !yield(match) {
					return
				}
			}
		}
	}
}

// innerLinks returns the members of a JSON array, or the <a> in a cell or a heading.
func innerLinks(match selector.Selection) (_ selector.Selection, ok bool) {
	if match.Kind() == selector.KindArray {
		return match.Children(), true
	}
	anchor := convert.Anchor(match)
	return anchor, anchor.Len() > 0
}

func hasInnerLinks(selection selector.Selection) bool {
	for match := range selection.All() {
		if _, ok := innerLinks(match); ok {
			return true
		}
	}
	return false
}
