package render

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// A Reader gives the text of one document's elements. Reading each of many
// nested ones would be quadratic, so once it has been over the document twice
// it lays out all the text and hands out slices. It is safe for concurrent use.
type Reader struct {
	walked atomic.Int64
	once   sync.Once
	all    string
	spans  []span // of all, by node
}

type span struct{ start, end int }

// smallElement is the number of nodes up to which an element is always walked.
const smallElement = 64

// Text returns the words that a reader sees in top, with one space wherever
// the source has whitespace, a <br> or the edge of a block. What is hidden
// inside top is skipped, but top itself is always read. A script or style keeps its spacing.
func (r *Reader) Text(d *query.Document, top tree.ID) string {
	if isCode(d.LocalName(top)) {
		return strings.TrimSpace(d.StringValue(query.At(top)))
	}
	if size := int64(d.End(top) - top); size > smallElement && r.walked.Add(size) > 2*int64(d.Len()) {
		r.once.Do(func() { r.layOut(d.Document) })
		return strings.TrimPrefix(r.all[r.spans[top].start:r.spans[top].end], " ")
	}
	var w words
	w.walk(d.Document, top, nil)
	return w.String()
}

func (r *Reader) layOut(d *tree.Document) {
	var w words
	r.spans = make([]span, d.Len())
	for n := range d.End(tree.Root) {
		if n == tree.Root || d.IsHidden(n) { // the walks of its ancestors have passed over it
			start := w.Len()
			w.walk(d, n, r.spans)
			r.spans[n] = span{start, w.Len()}
		}
	}
	r.all = w.String()
}

// walk adds what is inside top, and notes in any spans where each node's text went.
func (w *words) walk(d *tree.Document, top tree.ID, spans []span) {
	for n := top + 1; n < d.End(top); {
		next, start, isHidden := n+1, w.Len(), false
		switch d.Kind(n) {
		case tree.TextNode:
			w.add(d.Data(n))
		case tree.ElementNode:
			isHidden = d.IsHidden(n)
			if isHidden {
				next = d.End(n)
			} else if tree.IsBlock(d.LocalName(n)) {
				w.gap = true
			}
		}
		for done := n; done != top && d.End(done) == next; done = d.Parent(done) {
			w.gap = w.gap || (done != n || !isHidden) && tree.IsBlock(d.LocalName(done))
			if spans != nil {
				spans[done].end = w.Len()
			}
		}
		if spans != nil {
			spans[n].start = start
		}
		n = next
	}
}

func isCode(name string) bool { return name == "script" || name == "style" }
