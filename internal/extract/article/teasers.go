package article

import "github.com/skitter/skitter/internal/base/tree"

// Amounts of text in a teaser.
const (
	teaserTitle = 15  // at least, in its link
	teaserLabel = 30  // at most, in each block before the link: a date, a section's name
	teaserText  = 700 // at most, in all
)

// markTeasers gives that role to each block that stands for another page: it
// begins with a link there, goes on for a few lines at most, and has a sibling like it.
func (p *page) markTeasers() {
	p.sum(clutter)
	opensWithLink := make([]bool, len(p.nodes))
	teasers := make([]int32, len(p.nodes)) // among each node's children
	isTeaser := func(id tree.ID) bool {
		n := &p.nodes[id]
		return opensWithLink[id] && n.tag != row && n.tag != cell && n.text > n.ownText && n.text < teaserText && !p.holds(id, p.headline)
	}
	for id := p.doc.End(p.body) - 1; id > p.body; id-- { // backwards, so that a first child has the last word
		n := &p.nodes[id]
		if n.text == 0 || n.dropped || n.roles&clutter != 0 {
			continue
		}
		if n.ownLinks > teaserTitle && isOver(n.ownLinks, 90, n.ownText) && n.tag != listItem && n.tag != paragraph {
			opensWithLink[id] = true
		}
		if opensWithLink[id] || n.text > teaserLabel {
			opensWithLink[p.doc.Parent(id)] = opensWithLink[id]
		}
		if isTeaser(id) {
			teasers[p.doc.Parent(id)]++
		}
	}
	for id, n := range p.kept(p.body) {
		if id > p.body && isTeaser(id) && teasers[p.doc.Parent(id)] > 1 {
			n.roles |= teaser
		}
	}
}
