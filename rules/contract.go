package rules

import (
	"math"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/yamltree"
)

// A contract is a sample request, and what its page must yield.
type contract struct {
	request
	cookies         map[string]string
	items, requests skitter.Bounds
	scrapes         []string
}

func (c *compiler) contract(n *node, pg *page) contract {
	o := c.shorthand(n, contractShape, "url")
	returns := c.object(o["returns"], returnsShape)
	k := contract{request: c.request(n, o), cookies: map[string]string{}, items: c.bounds(returns["items"]), requests: c.bounds(returns["requests"])}
	for _, pair := range c.pairs(o["cookies"], "cookies") {
		k.cookies[pair.Key.Text], _ = c.text(pair.Value)
	}
	known := fieldNames(chain(pg))
	for _, member := range members(o["scrapes"]) {
		name, ok := c.text(member)
		if ok && !c.looseEnds && !slices.Contains(known, name) {
			c.refuse(member, "the page kind %s has no field %q%s", pg.name, name, choices(name, known))
		}
		k.scrapes = append(k.scrapes, name)
	}
	return k
}

func (c *compiler) bounds(n *node) skitter.Bounds {
	o := object{"min": n, "max": n}
	if n != nil && n.Kind == yamltree.Map {
		o = c.object(n, boundsShape)
	}
	b := skitter.Bounds{Max: math.MaxInt}
	b.Min, _ = c.count(o["min"])
	if most, ok := c.count(o["max"]); ok {
		b.Max = most
	}
	if b.Min > b.Max {
		c.refuse(n, "min is above max, so no page can pass")
	}
	return b
}

// Contracts are, without arguments that fit, only good for counting.
func (s *spider) Contracts() (all []skitter.Contract) {
	if s.ready() != nil {
		for _, pg := range s.file.outline.pages {
			all = append(all, make([]skitter.Contract, len(pg.contracts))...)
		}
		return all
	}
	for _, pg := range s.program.pages {
		for _, k := range pg.contracts {
			r := k.build(pg, baggage{})
			r.Cookies = k.cookies
			all = append(all, skitter.Contract{Request: r, Items: &k.items, Requests: &k.requests, Scrapes: k.scrapes, Follow: carriesItem})
		}
	}
	return all
}

func carriesItem(r *skitter.Request) bool { return r.ErrbackName == thenErrback }
