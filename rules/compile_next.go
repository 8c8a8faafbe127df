package rules

func (c *compiler) next(n *node, pg *page) *next {
	if n == nil {
		return nil
	}
	o := c.object(n, nextShape)
	nx := &next{at: n, page: pg, inBody: c.choice(o["in"], "in", paramHomes...) == "body", cursor: c.query(o, pg.wholePage()), secrets: c.secrets}
	var known bool
	switch nx.param, known = c.text(o["param"]); {
	case o["param"] == nil || known && nx.param == "":
		c.refuse(n, "next needs param, the name of the parameter that turns the page; for a link to the next page, use follow")
	case nx.cursor == nil && pg.each == nil && pg.format != "csv":
		c.refuse(n, "next counts up until each finds nothing, but this page has no each; add one, or give next the json of a cursor")
	}
	return nx
}
