package article

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

// findLead returns the summary that many sites put between the headline and the
// body. It is the page's description, or too long to be anything else.
func (p *page) findLead(root tree.ID) tree.ID {
	if p.headline == tree.None {
		return tree.None
	}
	descriptions := simplify(p.head.meta["og:description"]) + " " + simplify(p.head.meta["description"])
	for id := p.doc.End(p.headline); id < root; id++ {
		n := &p.nodes[id]
		switch {
		case p.holds(id, root):
		case n.dropped || n.roles&clutter&^(header|teaser) != 0:
			id = p.doc.End(id) - 1
		case n.ownProse >= longLine:
			start := simplify(p.plainText(id, clutter))
			start = start[:min(len(start), 40)]
			if n.ownProse <= 200 && !strings.Contains(descriptions, start) {
				id = p.doc.End(id) - 1
				continue
			}
			if strings.Contains(simplify(p.plainText(root, caption)), start) { // the body begins with it too
				return tree.None
			}
			return id
		}
	}
	return tree.None
}
