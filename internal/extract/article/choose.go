package article

import (
	"slices"

	"github.com/skitter/skitter/internal/base/tree"
)

// narrowToMain ignores all outside a <main> that holds the headline, unless most of the prose is there.
func (p *page) narrowToMain() {
	p.sum(comments)
	for id := p.headline; id > p.body; id = p.doc.Parent(id) {
		if p.nodes[id].roles&landmark == 0 {
			continue
		}
		inside := p.nodes[id].prose
		if outside := p.nodes[p.body].prose - inside; outside < max(2*inside, shortArticle) && p.nodes[id].text > p.nodes[p.headline].text {
			p.body, p.nodes[id].roles = id, content
			p.withText = slices.DeleteFunc(p.withText, func(other tree.ID) bool { return !p.holds(id, other) })
		}
		return
	}
}

// choose returns the element that holds the content. It first looks for prose.
// If there is little beside the page's links, the page is a listing.
func (p *page) choose() tree.ID {
	if !p.discussion {
		p.markTeasers()
	}
	root := p.best()
	p.sum(clutter)
	prose := p.nodes[root].prose
	p.sum(clutter &^ teaser)
	enough := prose > shortArticle || isOver(prose, 30, p.nodes[p.body].text)
	if enough && isOver(prose, 30, p.nodes[root].prose) { // or its teasers say more than it does
		return root
	}
	p.listing = true
	p.overruleInListing()
	return p.best()
}

// best returns the smallest element that has nearly the top score, and is a whole text.
func (p *page) best() tree.ID {
	p.score()
	best := p.body
	for id, n := range p.without(p.body, clutter) {
		if n.mayBeRoot() && n.rank() > p.nodes[best].rank() {
			best = id
		}
	}
	enough := 0.9 * p.nodes[best].rank()
	for id, n := range p.without(best, clutter) {
		if id == best || !p.holds(best, id) || !n.mayBeRoot() || n.rank() < enough {
			continue
		}
		if p.isPart(id) {
			return p.doc.Parent(id)
		}
		best = id
	}
	for best != p.body && p.isPart(best) {
		best = p.doc.Parent(best)
	}
	return best
}

// score gives each element the sum of its blocks, in which prose counts for it,
// and links and clutter against. No one child can outweigh a long text.
func (p *page) score() {
	end := p.articleEnd()
	p.sum(0)
	for id, n := range p.kept(p.body) {
		switch n.score = p.worth(n); {
		case n.score <= 0:
		case id < p.headline && !p.holds(id, p.headline):
			n.score *= 0.5
		case id >= end:
			n.score *= 0.2
		}
	}
	for id := p.doc.End(p.body) - 1; id > p.body; id-- {
		n := &p.nodes[id]
		if n.text == 0 || n.dropped || n.roles&(hidden|caption) != 0 {
			continue
		}
		if parent := &p.nodes[p.doc.Parent(id)]; n.roles&clutter != 0 {
			parent.score -= min(0.05*float32(n.text), 100)
		} else {
			parent.score += max(n.score, -300)
		}
	}
}

// articleEnd returns where the <article> around the headline ends, if it has a
// text of its own. What follows is likely another story.
func (p *page) articleEnd() tree.ID {
	p.sum(clutter)
	if id := p.articleElement(); id != tree.None && p.nodes[id].prose > shortArticle && !p.discussion && !p.listing {
		return p.doc.End(id)
	}
	return p.doc.End(p.body)
}

// articleElement returns the <article> around the headline, or tree.None.
func (p *page) articleElement() tree.ID {
	for id := p.headline; id > p.body; id = p.doc.Parent(id) {
		if p.doc.LocalName(id) == "article" {
			return id
		}
	}
	return tree.None
}

// worth returns the evidence that a block's own text is content.
func (p *page) worth(n *node) float32 {
	plain, links := float32(n.ownText-n.ownLinks), float32(n.ownLinks)
	switch {
	case n.ownProse > 0:
		return plain
	case p.listing: // a menu's links are shorter than a listing's
		return (plain + max(links-10, 0)) / 2
	case n.tag == block: // a few words outside any paragraph, list or table are usually a label
		return -links / 2
	}
	return (plain - links) / 2
}

// rank is the score, with a bonus for an element that says it is the content.
func (n *node) rank() float32 {
	switch {
	case n.roles&articleBody != 0:
		return n.score * 1.1
	case n.roles&content != 0:
		return n.score * 1.05
	}
	return n.score
}

func (n *node) mayBeRoot() bool {
	return n.score > 0 && (n.tag == block || n.tag == cell || n.tag == inline)
}

// isPart reports whether the text of an element goes on beside it: in a paragraph, or in a sibling like it.
func (p *page) isPart(id tree.ID) bool {
	name, class := p.doc.LocalName(id), p.doc.Attr(id, "class")
	for other := p.doc.FirstChild(p.doc.Parent(id)); other != tree.None; other = p.doc.NextSibling(other) {
		n := &p.nodes[other]
		if other == id || n.dropped || n.roles&clutter != 0 || n.score <= 0 || n.prose == 0 {
			continue
		}
		if n.tag == paragraph || p.doc.LocalName(other) == name && p.doc.Attr(other, "class") == class && (class != "" || name == "section") {
			return true
		}
	}
	return false
}
