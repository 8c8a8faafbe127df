package query

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

// TextIndex is all of a document's text. That of the node n runs from Start[n] to Start[End(n)].
type TextIndex struct {
	Text  string
	Start []int
}

// TextIndex returns the document's text in one piece.
func (d *Document) TextIndex() *TextIndex {
	return d.texts.get(func() *TextIndex {
		var text strings.Builder
		start := make([]int, d.Len()+1)
		for n := range d.End(tree.Root) {
			if d.Kind(n) == tree.TextNode {
				text.WriteString(d.Data(n))
			}
			start[n+1] = text.Len()
		}
		return &TextIndex{text.String(), start}
	})
}

// ElementByID returns the first element whose id attribute is id.
func (d *Document) ElementByID(id string) (tree.ID, bool) {
	n, ok := d.ids.get(func() map[string]tree.ID {
		ids := map[string]tree.ID{}
		for n := d.End(tree.Root) - 1; n > tree.Root; n-- {
			if id, ok := d.Attribute(n, "", "id"); ok {
				ids[id] = n
			}
		}
		return ids
	})[id]
	return n, ok
}

// Language returns the nearest xml:lang at or above n or, if plain, the nearest lang.
func (d *Document) Language(n tree.ID, plain bool) (string, bool) {
	prefix, index := "xml", &d.languages[0]
	if plain {
		prefix, index = "", &d.languages[1]
	}
	a := index.get(func() []tree.AttrID {
		nearest := make([]tree.AttrID, d.Len())
		for n := range d.End(tree.Root) {
			if nearest[n] = d.written(n, prefix, "lang"); nearest[n] == tree.NoAttr && n != tree.Root {
				nearest[n] = nearest[d.Parent(n)]
			}
		}
		return nearest
	})[n]
	if a == tree.NoAttr {
		return "", false
	}
	return d.AttrValue(a), true
}

// rank is an element's position among its siblings, and among those of its type.
type rank struct {
	all, ofType struct{ fromStart, fromEnd int32 }
}

// Position returns where the element n stands, from 1, among its sibling
// elements or those of its own name. Any position past atMost may be given as atMost+1.
func (d *Document) Position(n tree.ID, fromEnd, ofType bool, atMost int) int {
	position, sibling := 1, n
	for range shortWalk {
		if fromEnd {
			sibling = d.NextSibling(sibling)
		} else {
			sibling = d.PrevSibling(sibling)
		}
		if sibling == tree.None || position > atMost {
			return position
		}
		if d.Kind(sibling) == tree.ElementNode && (!ofType || d.typeOf(sibling) == d.typeOf(n)) {
			position++
		}
	}
	r := d.ranks.get(d.rankAll)[n]
	among := r.all
	if ofType {
		among = r.ofType
	}
	if fromEnd {
		return int(among.fromEnd)
	}
	return int(among.fromStart)
}

type elementType struct {
	name tree.Name
	uri  string
}

func (d *Document) typeOf(n tree.ID) elementType { return elementType{d.Name(n), d.Namespace(n)} }

func (d *Document) rankAll() []rank {
	ranks, counts := make([]rank, d.Len()), map[elementType]int32{}
	var children []tree.ID
	for parent := range d.End(tree.Root) {
		children = children[:0]
		for n := parent + 1; n < d.End(parent); n = d.End(n) {
			if d.Kind(n) == tree.ElementNode {
				children = append(children, n)
				counts[d.typeOf(n)]++
				ranks[n].ofType.fromStart = counts[d.typeOf(n)]
			}
		}
		// Counting back down leaves counts at zero for the next parent.
		for i, n := range children {
			ranks[n].all.fromStart, ranks[n].all.fromEnd = int32(i+1), int32(len(children)-i)
			ranks[n].ofType.fromEnd = counts[d.typeOf(n)]
			counts[d.typeOf(n)]--
		}
	}
	return ranks
}
