package rules

import "slices"

// destination reads a `to`. It returns nil if that is wrong or not yet known.
func (c *compiler) destination(n *node, fallback *page) *page {
	if n == nil {
		return fallback
	}
	name, ok := c.text(n)
	found := c.page(name)
	if ok && found == nil {
		var names []string
		for _, pg := range c.pages {
			names = append(names, pg.name)
		}
		c.refuse(n, "no page kind %q%s", name, choices(name, names))
	}
	c.looseEnds = c.looseEnds || found == nil || hasNames(n)
	return found
}

// page returns the kind of this name, or nil.
func (p *program) page(name string) *page {
	if i := slices.IndexFunc(p.pages, func(pg *page) bool { return pg.name == name }); i >= 0 {
		return p.pages[i]
	}
	return nil
}

func (p *program) firstPage() *page {
	if len(p.pages) == 0 {
		return nil
	}
	return p.pages[0]
}

// checkRoutes looks for the mistakes that show only in how pages lead to each other.
func (c *compiler) checkRoutes() {
	for _, pg := range c.pages {
		if pg.then != nil && slices.Contains(chain(pg.then.to), pg) {
			c.refuse(pg.then.at, "then leads back to %s, so the item would never be finished; to go through a list of pages, use follow or next", pg.name)
		}
	}
	_, queue := c.entrances()
	if c.looseEnds || len(queue) == 0 {
		return
	}
	reached := map[*page]bool{nil: true}
	for ; len(queue) > 0; queue = queue[1:] {
		if pg := queue[0]; !reached[pg] {
			reached[pg] = true
			queue = append(queue, pg.destinations()...)
		}
	}
	for _, pg := range c.pages {
		if !reached[pg] {
			c.refuse(pg.at, "nothing leads to the page kind %q; add to: %s to a follow, then or start request, or remove it", pg.name, pg.name)
		}
		c.checkItemNames(pg)
	}
}

func (pg *page) destinations() (pages []*page) {
	for _, f := range pg.follows {
		pages = append(pages, f.to)
	}
	if pg.then != nil {
		pages = append(pages, pg.then.to)
	}
	return pages
}

// chain returns first and the pages through which `then` takes its items.
func chain(first *page) (pages []*page) {
	seen := map[*page]bool{nil: true}
	for pg := first; !seen[pg]; pg = pg.then.to {
		seen[pg], pages = true, append(pages, pg)
		if pg.then == nil {
			break
		}
	}
	return pages
}

// checkItemNames refuses a ${item.NAME} that no item can have by the time it leaves pg.
func (c *compiler) checkItemNames(pg *page) {
	if pg.then == nil || pg.then.url == nil {
		return
	}
	sources := []*page{pg}
	for i := 0; i < len(sources); i++ {
		for _, other := range c.pages {
			if other.then != nil && other.then.to == sources[i] && other != pg {
				sources = append(sources, other)
			}
		}
	}
	known := fieldNames(sources)
	for _, p := range pg.then.url {
		if p.isName && !slices.Contains(known, p.text) {
			c.refuse(pg.then.at, "the item has no field %q at this point%s", p.text, choices(p.text, known))
		}
	}
}

func fieldNames(pages []*page) (names []string) {
	for _, pg := range pages {
		for _, f := range pg.fields {
			names = append(names, f.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
