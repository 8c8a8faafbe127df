package rules

import "strings"

// seal returns an argument's value, or a token that every escaping leaves alone.
func (c *compiler) seal(a *argument, e escaping) string {
	if !a.secret {
		return c.values[a.name]
	}
	token := tokenPrefix + strings.ReplaceAll(escapeQuery(a.name), "%", "") + "_" + e.name + "__"
	c.secrets[token] = e.escape(c.values[a.name])
	return token
}

// sealer returns the filler for text that is about to be escaped by e.
func (c *compiler) sealer(e escaping) filler {
	return func(_ string, a *argument) string { return c.seal(a, e) }
}

// sealed returns a reader of such text.
func (c *compiler) sealed(e escaping) func(*node) (string, bool) {
	return func(n *node) (string, bool) { return c.fill(n, c.sealer(e)) }
}

// inRequestURL is the filler for a URL that a job will store.
func (c *compiler) inRequestURL(before string, a *argument) string {
	if a.secret {
		return c.seal(a, percented)
	}
	return c.inURL(before, a)
}

// checkHostIsPublic refuses a secret in the part of a URL that the queue must read.
func (c *compiler) checkHostIsPublic(n *node) {
	if n == nil {
		return
	}
	var outline strings.Builder
	for p := range pieces(n.Text) {
		switch a := c.arguments.named(p.text); {
		case !p.isName:
			outline.WriteString(p.text)
		case a != nil && a.secret:
			outline.WriteString(tokenPrefix)
		default:
			outline.WriteString("x")
		}
	}
	host := outline.String()
	if _, rest, absolute := strings.Cut(host, "//"); absolute {
		host = rest
	}
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	if strings.Contains(host[strings.LastIndexByte(host, '@')+1:], tokenPrefix) {
		c.refuse(n, "a secret argument cannot be a whole URL or its host; make only the password, the key or the token secret")
	}
}
