package rules

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/extract/field"
)

// maxPriority leaves room in a queue's 32 bits for what retries and traps subtract.
const maxPriority = 1_000_000_000

// A priority orders the links of a follow: it is fixed, or a query computes it for each link.
type priority struct {
	fixed      int
	query      *query
	readsMatch bool // the query starts at the link's element, and not at its URL
}

func (c *compiler) priority(n *node, pg *page) priority {
	if n == nil {
		return priority{}
	}
	if _, isNumber := parsePriority(n.Text); n.Kind == yamltree.Scalar && (isNumber || hasNames(n)) {
		text, known := c.text(n)
		fixed, ok := parsePriority(text)
		if known && !ok {
			c.refuse(n, "a priority with an argument in it must be a number, not %q; an expression reads an argument as args.NAME", text)
		}
		return priority{fixed: fixed}
	}
	q := c.query(c.shorthand(n, queryShape, keyExpr), input{format: pg.format, inMatch: true})
	if q == nil {
		c.refuse(n, "a priority is a number, an expression, or a map with css, xpath or json")
		return priority{}
	}
	return priority{query: q, readsMatch: !slices.Contains([]string{keyExpr, field.KeyRe}, q.Source().Key)}
}

// parsePriority rounds a number to a priority. Nothing and false are 0, and true is 1.
func parsePriority(text string) (int, bool) {
	switch text = strings.TrimSpace(text); text {
	case "", "false":
		return 0, true
	case "true":
		return 1, true
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) {
		return 0, false
	}
	return int(math.Round(min(max(number, -maxPriority), maxPriority))), true
}

// priorities computes the priority of each link. One that the page has several times gets its highest.
func (f *follow) priorities(p *skitter.Page, doc *document, matches field.Value) (map[string]int, error) {
	q := f.priority.query
	if q == nil {
		return nil, nil
	}
	best := map[string]int{}
	for match := range matches.All() {
		for _, link := range f.to.links(p, match) {
			earlier, seen := best[link]
			if !f.passes(link) || seen && !f.priority.readsMatch {
				continue
			}
			from := scope{doc, field.Data(link)}
			if f.priority.readsMatch {
				from.match = match
			}
			value, err := from.first(q)
			if err != nil {
				return nil, err
			}
			number, ok := parsePriority(value.Text())
			if !ok {
				return nil, q.explain(fmt.Errorf("a priority must be a number, and that of %.200s is %.80q", link, value.Text()))
			}
			if !seen || number > earlier {
				best[link] = number
			}
		}
	}
	return best, nil
}
