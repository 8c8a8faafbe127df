package article

import "github.com/skitter/skitter/internal/base/tree"

// trim drops what is inside root but is not content, and returns the parts that are left.
func (p *page) trim(root tree.ID) []tree.ID {
	p.dropClutter(root)
	parts := []tree.ID{root}
	if p.discussion {
		if posts := p.findPosts(root); posts != nil {
			parts = posts
		}
	} else if !p.listing {
		p.markCaptions(root)
	}
	if !p.listing {
		for _, part := range parts {
			p.dropLinkLists(part)
		}
		p.dropEdges(root)
		p.dropEmptyHeadings(root)
	}
	findLead := p.findLead
	if p.discussion {
		findLead = p.findOpeningPost
	}
	if lead := findLead(parts[0]); lead != tree.None {
		p.dropClutter(lead)
		parts = append([]tree.ID{lead}, parts...)
	}
	return parts
}

// dropClutter drops the elements that have a role, and the headline. A teaser
// with prose stays if the text goes on after it, as in a review of several products.
func (p *page) dropClutter(root tree.ID) {
	p.sum(clutter)
	var lastProse tree.ID
	for id, n := range p.without(root, clutter) {
		if n.ownProse > longLine {
			lastProse = id
		}
	}
	for id, n := range p.kept(root) {
		if id < lastProse && n.prose > longLine {
			n.roles &^= teaser
		}
		n.dropped = id != root && (id == p.headline || n.roles&clutter&^caption != 0 && !p.belongs(id))
	}
	p.sum(caption)
}

// belongs reports whether an element is part of the text whatever its role: a
// few words within a sentence, a cell of a table, or a section's own heading.
func (p *page) belongs(id tree.ID) bool {
	n, parent := &p.nodes[id], &p.nodes[p.doc.Parent(id)]
	switch {
	case n.roles&(hidden|advert|sharing) != 0:
		return false
	case n.tag == cell || n.tag == row:
		return !p.discussion && n.roles&(header|footer|metadata|byline|control) != 0 && !isOver(n.links, 50, n.text)
	case n.tag.isBlock():
		return n.roles&clutter == header && (p.isHeading(id) || p.headline != tree.None && id > p.headline && n.links == 0 && !p.discussion)
	case parent.tag == heading:
		return n.text > 15
	case parent.tag == cell && n.roles&clutter == metadata:
		return true
	}
	return parent.ownProse > 0 && n.text > 1 && n.text < 60 && n.roles&(navigation|overlay) == 0
}

// isHeading reports whether an element is a heading, or a box with only a heading in it.
func (p *page) isHeading(id tree.ID) bool {
	for inner := id; inner < min(p.doc.End(id), id+8); inner++ {
		if p.nodes[inner].tag == heading {
			return p.nodes[inner].text == p.nodes[id].text
		}
	}
	return false
}

// Limits on a box that holds a picture and its caption.
const (
	captionText  = 200
	captionNodes = 64
)

// markCaptions gives that role to the few words that follow a picture in a box of their own.
func (p *page) markCaptions(root tree.ID) {
	for picture, n := range p.kept(root) {
		if n.tag != image {
			continue
		}
		box := picture
		for box != root && p.nodes[box].text == 0 && p.doc.End(box)-box <= captionNodes {
			box = p.doc.Parent(box)
		}
		if box == root || p.nodes[box].tag != block || p.nodes[box].text > captionText || p.doc.End(box)-box > captionNodes {
			continue
		}
		isCaption := true
		for id, inner := range p.kept(box) {
			isCaption = isCaption && inner.tag <= block && (id > picture || id == box || inner.ownText == 0)
		}
		if isCaption {
			p.nodes[box].roles |= caption
		}
	}
	p.sum(caption)
}

// dropLinkLists drops the blocks that are mostly links and have no prose, unless
// one is so large a part of the page that it is its purpose, as in a manual's index.
func (p *page) dropLinkLists(root tree.ID) {
	var wholeEnd tree.ID // of a block that is kept or dropped as a whole
	for id, n := range p.kept(root) {
		if id == root || id < wholeEnd || !n.tag.isBlock() || p.isHeading(id) {
			continue
		}
		most := int64(60)
		switch n.tag {
		case paragraph:
			most = 70
		case list, table:
			most = 80
		}
		isIndex := p.holds(root, p.headline) && isOver(n.text, 15, p.nodes[root].text)
		n.dropped = n.prose == 0 && isOver(n.links, most, n.text) && !isIndex
		if isIndex && n.prose == 0 || n.tag == list || n.tag == preformatted || n.tag == quotation || n.tag == table && (!p.discussion || isUnder(n.prose, 50, n.text)) {
			wholeEnd = p.doc.End(id)
		}
	}
}

// dropEdges drops the labels before the first prose and after the last: dates, counters, prompts.
func (p *page) dropEdges(root tree.ID) {
	p.sum(caption)
	first, end := tree.None, tree.None
	for id, n := range p.without(root, caption) {
		if n.ownProse > 0 || n.text > 0 && (n.tag == table || n.tag == list) {
			if first == tree.None {
				first = id
			}
			end = max(end, p.doc.End(id))
		}
	}
	if first == tree.None {
		return
	}
	for id, n := range p.without(root, caption) {
		n.dropped = n.tag == block && n.text > 0 && n.text == n.ownText && (p.doc.End(id) <= first || id >= end)
	}
}

// dropEmptyHeadings drops the headings whose whole section has been dropped.
func (p *page) dropEmptyHeadings(root tree.ID) {
	var open []tree.ID // headings with nothing under them so far
	for id, n := range p.kept(root) {
		switch {
		case len(open) > 0 && p.holds(open[len(open)-1], id):
		case n.tag == heading:
			for len(open) > 0 && p.wasEmptied(open[len(open)-1], id) {
				p.nodes[open[len(open)-1]].dropped = true
				open = open[:len(open)-1]
			}
			open = append(open, id)
		case n.tag == image || p.doc.Kind(id) == tree.TextNode && length(p.doc.Data(id)) > 0:
			open = open[:0]
		}
	}
	for _, id := range open {
		p.nodes[id].dropped = true
	}
}

// wasEmptied reports whether the heading next ends the section of heading, and text was dropped at its start.
func (p *page) wasEmptied(heading, next tree.ID) bool {
	for id := p.doc.End(heading); id < min(next, p.doc.End(heading)+32); id++ {
		if p.nodes[id].dropped && p.nodes[id].text > 0 {
			return p.doc.LocalName(heading) >= p.doc.LocalName(next)
		}
	}
	return false
}
