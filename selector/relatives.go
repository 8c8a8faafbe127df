package selector

import (
	"iter"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// Parent returns the element that holds the first match, be that an element, a
// text or an attribute. It is empty for the root element and for what is no node.
func (s Selection) Parent() Selection {
	first := s.First().items
	s.items = nil
	if len(first) == 0 || first[0].markup == nil {
		return s
	}
	d, n := first[0].markup, first[0].node.ID()
	if first[0].node.InTree() {
		n = d.Parent(n)
	}
	if n > tree.Root {
		s.items = []item{{first[0].source, query.At(n)}}
	}
	return s
}

// Children returns the elements directly inside the first match, or the members
// of a JSON object or array, in source order.
func (s Selection) Children() Selection {
	first := s.First()
	s.items = nil
	switch first.Kind() {
	case KindDocument, KindElement:
		it := first.items[0]
		d, parent := it.markup, it.node.ID()
		for n := parent + 1; n < d.End(parent); n = d.End(n) {
			if d.Kind(n) == tree.ElementNode {
				s.items = append(s.items, item{it.source, query.At(n)})
			}
		}
	case KindArray, KindObject:
		it := first.items[0]
		for _, v := range it.json.Children(nil, int32(it.node)) {
			s.items = append(s.items, item{it.source, query.Node(v)})
		}
	}
	return s
}

// Attrs yields the name and value of each attribute of the first match, in source order.
func (s Selection) Attrs() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		if s.Kind() != KindElement {
			return
		}
		d, n := s.items[0].markup, s.items[0].node.ID()
		for a, end := d.Attrs(n); a < end && yield(d.QualifiedName(query.AttributeAt(n, a)), d.AttrValue(a)); {
			a++
		}
	}
}

// Index returns where the first match of other stands in s, or -1. It compares
// nodes and JSON values by their place in one parsed document, not by their content.
func (s Selection) Index(other Selection) int {
	for i, it := range s.items {
		if len(other.items) > 0 && it == other.items[0] {
			return i
		}
	}
	return -1
}

// Node returns the first match's place in its parsed document, if it is an
// element or a text. It is for skitter's own extractors, which read whole pages
// without a query: its type is internal, and may change in any release.
func (s Selection) Node() (tree.Node, bool) {
	if len(s.items) == 0 || s.items[0].markup == nil || !s.items[0].node.InTree() {
		return tree.Node{}, false
	}
	return tree.Node{Doc: s.items[0].markup.Document, ID: s.items[0].node.ID()}, true
}
