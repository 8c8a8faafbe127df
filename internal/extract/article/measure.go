package article

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skitter/skitter/internal/base/tree"
)

// measure gives each block the text that it holds directly, that is, outside any
// inner block. An inline element with a role counts as a block, so that its text
// can be left out apart from the rest.
func (p *page) measure() {
	owners := []tree.ID{p.body}
	var linkEnd tree.ID
	for id, n := range p.kept(p.body) {
		for id >= p.doc.End(owners[len(owners)-1]) {
			owners = owners[:len(owners)-1]
		}
		if n.tag.isBlock() || n.roles&clutter != 0 {
			owners = append(owners, id)
		}
		if n.tag == link && p.leadsAway(id) {
			linkEnd = max(linkEnd, p.doc.End(id))
		}
		if p.doc.Kind(id) != tree.TextNode {
			continue
		}
		text := p.doc.Data(id)
		if size := length(text); size > 0 {
			owner := &p.nodes[owners[len(owners)-1]]
			owner.ownText += size
			owner.sentence = endsSentence(text)
			if id < linkEnd && !strings.HasPrefix(text, "http") && !strings.HasPrefix(text, "www.") { // an address is quoted for its own sake
				owner.ownLinks += size
			}
			if strings.HasPrefix(text, `{"`) && owner.tag != preformatted && owner.ownText == size { // data for a script
				owner.roles |= hidden
			}
		}
	}
	for id := p.doc.End(p.body) - 1; id >= p.body; id-- {
		if n := &p.nodes[id]; n.ownText > 0 || n.text > 0 {
			n.ownProse = proseOf(n)
			p.withText = append(p.withText, id)
			p.nodes[max(p.doc.Parent(id), p.body)].text = 1
		}
	}
}

// leadsAway reports whether a link is more than an anchor, or a heading's link to itself.
func (p *page) leadsAway(id tree.ID) bool {
	href := p.doc.Attr(id, "href")
	return href != "" && (href[0] != '#' || p.nodes[p.doc.Parent(id)].tag != heading)
}

// letters is what each byte of UTF-8 adds to a length. A Chinese, Japanese or
// Korean character says about as much as three Latin letters.
var letters = func() (worth [256]uint8) {
	for c := range worth {
		switch {
		case 0xe3 <= c && c <= 0xed:
			worth[c] = 3
		case ' ' < c && c < utf8.RuneSelf, c > 0xc2: // 0xc2 begins a no-break space, or a sign
			worth[c] = 1
		}
	}
	return worth
}()

// length returns how much text says, in letters. Spaces do not count.
func length(text string) (size int32) {
	for i := range len(text) {
		size += int32(letters[text[i]])
	}
	return size
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`"')”’»“」`, r)
	}))
	return strings.ContainsRune(".!?:。！？।؟", last)
}

// Amounts of text.
const (
	shortSentence = 25
	longLine      = 80
	shortArticle  = 500
)

// proseOf returns how much of a block's own text is running text, as opposed to labels and links.
func proseOf(n *node) int32 {
	plain := n.ownText - n.ownLinks
	switch {
	case n.tag == preformatted:
		return n.ownText
	case n.tag == heading || isOver(n.ownLinks, 70, n.ownText):
		return 0
	case plain >= longLine, n.sentence && plain >= shortSentence:
		return plain
	}
	return 0
}

// sum totals the text, links and prose of every subtree. An element that is
// dropped or has one of the roles in without adds nothing to its ancestors.
func (p *page) sum(without roles) {
	for _, id := range p.withText {
		n := &p.nodes[id]
		n.text, n.links, n.prose = n.ownText, n.ownLinks, n.ownProse
	}
	for _, id := range p.withText {
		if n := &p.nodes[id]; id != p.body && !n.dropped && n.roles&without == 0 {
			parent := &p.nodes[p.doc.Parent(id)]
			parent.text += n.text
			parent.links += n.links
			parent.prose += n.prose
		}
	}
}

// isOver reports whether part is more than that percentage of whole.
func isOver(part int32, percent int64, whole int32) bool {
	return int64(part)*100 > percent*int64(whole)
}

func isUnder(part int32, percent int64, whole int32) bool {
	return int64(part)*100 < percent*int64(whole)
}
