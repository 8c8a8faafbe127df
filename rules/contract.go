package rules

import (
	"math"
	"slices"

	"github.com/skitter/skitter/internal/yamltree"
)

// A contract is a sample request, and what its page must yield.
type contract struct {
	request
	at              *node
	cookies         map[string]string
	items, requests bounds
	scrapes         []string
}

// bounds are inclusive.
type bounds struct{ least, most int }

func (c *compiler) contract(n *node, pg *page) contract {
	o := c.shorthand(n, contractShape, "url")
	returns := c.object(o["returns"], returnsShape)
	k := contract{request: c.request(n, o), at: n, cookies: map[string]string{}, items: c.bounds(returns["items"]), requests: c.bounds(returns["requests"])}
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

func (c *compiler) bounds(n *node) bounds {
	o := object{"min": n, "max": n}
	if n != nil && n.Kind == yamltree.Map {
		o = c.object(n, boundsShape)
	}
	b := bounds{most: math.MaxInt}
	b.least, _ = c.count(o["min"])
	if most, ok := c.count(o["max"]); ok {
		b.most = most
	}
	if b.least > b.most {
		c.refuse(n, "min is above max, so no page can pass")
	}
	return b
}
