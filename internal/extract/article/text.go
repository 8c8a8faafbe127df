package article

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skitter/skitter/internal/base/tree"
)

// gap is what separates two words. Where several meet, the widest is written.
type gap uint8

const (
	noGap gap = iota
	space
	tab
	newLine
	blankLine
)

var gapText = [...]string{"", " ", "\t", "\n", "\n\n"}

// plainText returns the text of top without what is dropped or has one of the roles.
// A blank line parts paragraphs, a line break list items and rows, and a tab cells.
func (p *page) plainText(top tree.ID, without roles) string {
	var w textWriter
	var preEnd, cellEnd tree.ID
	for id, end := top, p.doc.End(top); id < end; {
		n, next := &p.nodes[id], id+1
		switch {
		case id != top && (n.dropped || n.roles&without != 0):
			next = p.doc.End(id)
		case p.doc.Kind(id) == tree.TextNode && id < preEnd:
			w.write(p.doc.Data(id))
		case p.doc.Kind(id) == tree.TextNode:
			w.writeWords(p.doc.Data(id))
		case n.tag == preformatted:
			preEnd = max(preEnd, p.doc.End(id))
		case n.tag == cell && n.prose == 0:
			cellEnd = max(cellEnd, p.doc.End(id))
		case n.tag == inline && p.doc.LocalName(id) == "br":
			w.gap = min(max(w.gap+1, newLine), blankLine)
		}
		widen := func(at tree.ID) {
			if g := gapAround(p.nodes[at].tag); at < cellEnd && p.nodes[at].tag != cell && p.nodes[at].tag != row && p.nodes[at].tag != table {
				w.gap = max(w.gap, min(g, space))
			} else {
				w.gap = max(w.gap, g)
			}
		}
		widen(id)
		for done := id; done != top && p.doc.End(done) == next; done = p.doc.Parent(done) {
			widen(done)
		}
		id = next
	}
	return strings.TrimRightFunc(w.String(), unicode.IsSpace)
}

func gapAround(t tag) gap {
	switch {
	case t == cell:
		return tab
	case t == row || t == listItem:
		return newLine
	case t.isBlock():
		return blankLine
	}
	return noGap
}

type textWriter struct {
	strings.Builder
	gap gap // owed before the next text
}

func (w *textWriter) write(text string) {
	if w.Len() > 0 {
		w.WriteString(gapText[w.gap])
	}
	w.gap = noGap
	w.WriteString(text)
}

func (w *textWriter) writeWords(text string) {
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsSpace(first) {
		w.gap = max(w.gap, space)
	}
	for word := range strings.FieldsSeq(text) {
		w.write(word)
		w.gap = space
	}
	if last, _ := utf8.DecodeLastRuneInString(text); !unicode.IsSpace(last) {
		w.gap = noGap
	}
}
