package rules

import (
	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/extract/clue"
)

// A follow is one rule for the links of a page.
type follow struct {
	query *query // nil if its argument is empty
	linkFilter
	to   *page
	name string // for the checks
}

func (c *compiler) follow(n *node, pg *page) *follow {
	o := c.shorthand(n, followShape, "css")
	if c.isBlank(o) {
		return &follow{to: c.destination(o["to"], pg)}
	}
	if c.oneOf(o, queryShape.keys...) == "" {
		o["css"] = &node{Kind: yamltree.Scalar, Place: n.Place, Text: "a, area"}
	}
	f := &follow{query: c.query(o, queryShape.keys...), linkFilter: c.linkFilter(o), to: c.destination(o["to"], pg)}
	c.checkFormat(f.query, pg.format)
	return f
}

func (f *follow) run(p *skitter.Page, doc *document) error {
	if f.query == nil {
		return nil
	}
	matches := doc.whole().find(f.query, allMatches)
	if err := matches.Err(); err != nil {
		return f.query.explain(err)
	}
	to, matched := f.to.receive, false
	links := f.to.links(p, matches)
	if err := doc.meter.Err(); err != nil {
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
	clue.From(p.Context()).Tried(f.name, matched)
	return nil
}
