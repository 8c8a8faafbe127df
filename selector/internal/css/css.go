// Package css compiles and evaluates CSS selectors. It only reads the document.
//
// A selector runs from left to right over sorted sets of elements, so that each
// combinator visits a node at most once and scans by interned name. Inside :is,
// :not and :has, elements are tested one by one instead: see related.go.
package css

import (
	"slices"
	"sync"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// Program is a compiled selector list. It is safe for concurrent use.
type Program struct {
	selectors []selector
	names     query.Names
	slots     int
	usesScope bool
}

// Compile parses src. Its error is a *query.Error.
func Compile(src string) (*Program, error) {
	p := parser{query.Scanner{Src: src}, new(Program)}
	return p.program, query.Parse(p.selectorList)
}

type matcher struct {
	doc       *query.Document
	tests     []query.Test
	tables    []table
	scope     tree.ID
	firstOnly bool
	set, next []query.Node
}

var matchers = sync.Pool{New: func() any { return new(matcher) }}

const maxPooledNodes = 1 << 16

// Select appends to out, in document order, the matches whose leftmost
// compound is at or below one of contexts, which must be in document order too.
func (p *Program) Select(out []query.Node, d *query.Document, contexts []query.Node, env query.Env) (_ []query.Node, err error) {
	m := matchers.Get().(*matcher)
	defer m.release()
	if m.tests, err = p.names.Bind(m.tests[:0], d, &env); err != nil {
		return out, err
	}
	m.doc, m.firstOnly = d, env.FirstOnly
	start, size := len(out), len(contexts)
	if p.usesScope {
		size = 1
	}
	for ; len(contexts) > 0; contexts = contexts[size:] {
		m.scope = contexts[0].ID()
		m.tables = append(m.tables[:0], make([]table, p.slots)...)
		for i := range p.selectors {
			out = m.run(out, &p.selectors[i], contexts[:size])
			if len(out)-start > 4*d.Len() { // repeats must not pile up
				out = query.Order(out, start)
			}
		}
	}
	return query.Order(out, start), nil
}

func (m *matcher) release() {
	m.doc = nil
	clear(m.tables)
	if cap(m.set)+cap(m.next) <= maxPooledNodes {
		matchers.Put(m)
	}
}

func (m *matcher) run(out []query.Node, s *selector, contexts []query.Node) []query.Node {
	m.set = m.set[:0]
	for _, n := range contexts {
		if n.InTree() {
			m.set = append(m.set, n)
		}
	}
	if !m.firstOnly || len(m.set) != 1 || s.sideways || s.scoped {
		return m.finish(out, s)
	}
	// Each match lies inside one of the leftmost compound, so try those in turn.
	start, n, end := len(out), m.set[0].ID(), m.doc.End(m.set[0].ID())
	for len(out) == start {
		if n = m.find(s.compounds[0], n, end); n == end {
			break
		}
		m.set = append(m.set[:0], query.At(n))
		out, n = m.finish(out, s), m.doc.End(n)
	}
	return out
}

// finish runs s from the contexts in m.set.
func (m *matcher) finish(out []query.Node, s *selector) []query.Node {
	for i, c := range s.compounds {
		m.next = m.next[:0]
		last := i == len(s.compounds)-1
		switch {
		case i == 0 && s.scoped:
			m.stepTo(c, self)
		case c.from == self || c.from == descendant:
			// What lies inside a match adds nothing to a search below it.
			outermost := !last && s.compounds[i+1].from == descendant
			m.stepBelow(c, outermost, last && m.firstOnly && s.output == outputElements)
		default:
			m.stepTo(c, c.from)
		}
		m.set, m.next = query.Order(m.next, 0), m.set
	}
	return m.emit(out, s)
}

func (m *matcher) stepBelow(c *compound, outermost, firstOnly bool) {
	covered := tree.Root
	for _, context := range m.set {
		n := context.ID()
		if n < covered {
			continue
		}
		if covered = m.doc.End(n); c.from != self && !c.orSelf {
			n++
		}
		for n = m.find(c, n, covered); n < covered; n = m.find(c, n, covered) {
			if m.next = append(m.next, query.At(n)); firstOnly {
				return
			}
			if outermost {
				n = m.doc.End(n)
			} else {
				n++
			}
		}
	}
}

// find returns the first element in [from, to) that matches c, or else to.
func (m *matcher) find(c *compound, from, to tree.ID) tree.ID {
	name := &m.tests[c.name]
	if candidates, ok := m.indexed(c); ok {
		for _, n := range query.Between(candidates, from, to) {
			if name.Element(m.doc, n) && m.satisfies(c, n) {
				return n
			}
		}
		return to
	}
	for n := from; ; n++ {
		n = name.Find(m.doc, n, to)
		if n == to || m.satisfies(c, n) {
			m.doc.NoteSearched(int(n - from))
			return n
		}
	}
}

// indexed returns the elements that may match c, if the document has an index for one of its conditions.
func (m *matcher) indexed(c *compound) (candidates []tree.ID, ok bool) {
	for i := range c.conditions {
		if k := &c.conditions[i]; k.test == testAttribute && (k.operator == '~' || k.operator == '=') {
			some, known := m.doc.WithWord(&m.tests[k.name], k.value)
			if known && (!ok || len(some) < len(candidates)) {
				candidates, ok = some, true
			}
		}
	}
	return candidates, ok
}

func (m *matcher) stepTo(c *compound, r relation) {
	for _, context := range m.set {
		from := context.ID()
		for n := m.first(r, from); n != tree.None; n = m.following(r, from, n) {
			if m.matches(c, n) {
				m.next = append(m.next, query.At(n))
			}
			if r == laterSibling {
				if _, goesOn := slices.BinarySearch(m.set, query.At(n)); goesOn {
					break
				}
			}
		}
	}
}

func (m *matcher) emit(out []query.Node, s *selector) []query.Node {
	if s.output == outputElements {
		return append(out, m.set...)
	}
	d := m.doc
	for _, element := range m.set {
		id := element.ID()
		if s.output == outputAttribute {
			for a, end := d.Attrs(id); a < end; a++ {
				if m.tests[s.attribute].Attribute(d, id, a) {
					out = append(out, query.AttributeAt(id, a))
				}
			}
			continue
		}
		for n := id + 1; n < d.End(id); n = d.End(n) {
			if d.Kind(n) == tree.TextNode {
				out = append(out, query.At(n))
			}
		}
	}
	return out
}
