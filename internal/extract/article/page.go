package article

import (
	"iter"

	"github.com/skitter/skitter/internal/base/tree"
)

// page is a document with what the stages have found out about each node.
type page struct {
	doc   *tree.Document
	nodes []node // by ID
	body  tree.ID
	head  head
	// withText lists the elements that have text at any depth, children before their parents.
	withText []tree.ID

	headline   tree.ID // the heading that names the page, or tree.None
	discussion bool    // replies are content here, not comments on it
	listing    bool    // links are content here, not navigation
}

func newPage(doc *tree.Document) *page {
	p := &page{doc: doc, nodes: make([]node, doc.Len()), head: readHead(doc)}
	if name, ok := doc.Lookup("body"); ok {
		p.body = max(doc.Find(name, tree.Root, doc.End(tree.Root)), tree.Root)
	}
	return p
}

// node holds facts about one node. Amounts of text are in letters (see length).
type node struct {
	tag     tag
	roles   roles
	dropped bool // left out of the result, with its descendants

	sentence bool // its own text ends as a sentence does

	ownText, ownLinks, ownProse int32 // that this block holds directly
	text, links, prose          int32 // of the whole subtree; see sum
	score                       float32
}

// tag is what an element's name says about its part in the text.
type tag uint8

const (
	inline tag = iota // also any node that is no element
	link
	code
	image
	unread // holds no text for a reader
	block
	paragraph
	heading
	preformatted
	list
	listItem
	table
	row
	cell
	quotation
)

func (t tag) isBlock() bool { return t >= block }

func tagOf(name string) tag {
	switch name {
	case "a":
		return link
	case "code", "kbd", "samp", "tt", "math":
		return code
	case "img":
		return image
	case "br":
		return inline
	case "p":
		return paragraph
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return heading
	case "pre", "listing", "xmp", "plaintext":
		return preformatted
	case "ul", "ol", "dl":
		return list
	case "li", "dt", "dd":
		return listItem
	case "table":
		return table
	case "tr":
		return row
	case "td", "th":
		return cell
	case "blockquote":
		return quotation
	}
	if tree.IsUnread(name) {
		return unread
	}
	if tree.IsBlock(name) {
		return block
	}
	return inline
}

// kept yields top and its descendants in document order, without those that are
// dropped. Dropping the node just yielded skips its descendants.
func (p *page) kept(top tree.ID) iter.Seq2[tree.ID, *node] { return p.without(top, 0) }

// without is kept, but also skips the descendants that have one of the roles.
func (p *page) without(top tree.ID, skipped roles) iter.Seq2[tree.ID, *node] {
	return func(yield func(tree.ID, *node) bool) {
		for id, end := top, p.doc.End(top); id < end; {
			n := &p.nodes[id]
			skip := n.dropped || n.roles&skipped != 0 && id != top
			if !skip && !yield(id, n) {
				return
			}
			if skip || n.dropped {
				id = p.doc.End(id)
			} else {
				id++
			}
		}
	}
}

func (p *page) clearRoles(cleared roles) {
	for id := range p.nodes {
		p.nodes[id].roles &^= cleared
	}
}

// holds reports whether inner is outer or one of its descendants.
func (p *page) holds(outer, inner tree.ID) bool { return outer <= inner && inner < p.doc.End(outer) }
