package article

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

// findPosts returns the bodies of a discussion's posts, or nil. They are the
// elements of one class that have nearly all the prose and the least else.
func (p *page) findPosts(root tree.ID) []tree.ID {
	type group struct {
		posts       []tree.ID
		text, prose int32
	}
	var groups []*group
	byClass := map[string]*group{}
	for id, n := range p.kept(root) {
		if n.text == 0 || n.tag == paragraph {
			continue
		}
		class, _, _ := strings.Cut(strings.TrimSpace(p.doc.Attr(id, "class")), " ")
		g := byClass[class]
		switch {
		case class == "" || g != nil && p.holds(g.posts[len(g.posts)-1], id):
			continue
		case g == nil:
			g = &group{}
			byClass[class], groups = g, append(groups, g)
		}
		*g = group{append(g.posts, id), g.text + n.text, g.prose + n.prose}
	}
	best := &group{}
	for _, g := range groups {
		if len(g.posts) > 1 && isOver(g.prose, 85, p.nodes[root].prose) && (best.posts == nil || g.text < best.text) {
			best = g
		}
	}
	return best.posts
}

// findOpeningPost returns the post that begins a discussion, if it comes before
// first. The replies outweigh it, and are often in a list of their own.
func (p *page) findOpeningPost(first tree.ID) tree.ID {
	if p.headline == tree.None {
		return tree.None
	}
	for id, n := range p.without(p.body, clutter) {
		if id >= first {
			break
		}
		if id < p.headline || n.ownProse < longLine || p.holds(id, first) {
			continue
		}
		if parent := p.doc.Parent(id); n.tag != block && parent > p.headline && !p.holds(parent, first) {
			return parent
		}
		return id
	}
	return tree.None
}
