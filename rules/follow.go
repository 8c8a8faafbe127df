package rules

import "github.com/skitter/skitter"

// A follow is one rule for the links of a page.
type follow struct {
	query *query // nil if its argument is empty
	linkFilter
	to   *page
	name string // for the checks
}

func (f *follow) run(p *skitter.Page, doc *document) error {
	if f.query == nil {
		return nil
	}
	matches, err := doc.whole().every(f.query)
	if err != nil {
		return err
	}
	to, matched := f.to.receive, false
	links := f.to.links(p, matches)
	if err := doc.env.Meter.Err(); err != nil {
		return err
	}
	for _, link := range links {
		if !f.passes(link) {
			continue
		}
		matched = true
		if err := p.Visit(link, nil, to); err != nil {
			return err
		}
	}
	doc.env.Notes.Tried(f.name, matched)
	return nil
}
