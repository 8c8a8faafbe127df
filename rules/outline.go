package rules

import (
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/outline"
)

var _ outline.Spider = (*spider)(nil)

// Outline implements [outline.Spider]. It is empty if the arguments were refused.
func (s *spider) Outline() (kinds []outline.Kind) {
	if s.ready() != nil {
		return nil
	}
	for _, pg := range s.program.pages {
		k := outline.Kind{
			Name: pg.name, Format: pg.format, Rendered: pg.render != nil, Args: s.program.publicArguments,
			Expect: pg.expect.chain(), Each: pg.each.chain(), Where: pg.where.chain(), Links: pg.linkOutlines(),
		}
		for _, f := range pg.fields {
			k.Fields = append(k.Fields, f.Field)
		}
		kinds = append(kinds, k)
	}
	return kinds
}

func (q *query) chain() *field.Chain {
	if q == nil {
		return nil
	}
	return q.Chain
}

func (pg *page) linkOutlines() (links []outline.Link) {
	for _, f := range pg.follows {
		if f.query != nil {
			links = append(links, outline.Link{Key: "follow", Chain: f.query.Chain, To: f.to.name, Passes: f.passes})
		}
	}
	if pg.next != nil {
		if pager, ok := pg.next.pager.(linkPager); ok && pager.link != nil {
			links = append(links, outline.Link{Key: "next", Chain: pager.link.Chain, To: pg.name})
		}
	}
	if pg.then != nil && pg.then.query != nil {
		links = append(links, outline.Link{Key: "then", Chain: pg.then.query.Chain, To: pg.then.to.name})
	}
	return links
}
