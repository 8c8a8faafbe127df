package css

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// Searching around each element in turn is quickest for a few elements and
// quadratic for many. So a condition searches until that has cost as much as a
// pass over the document, and then makes the pass, which answers for all.
type table struct {
	spent   int
	answers []bool
}

// related reports whether an element in the condition's relation to n matches its compound.
func (m *matcher) related(c *condition, n tree.ID) bool {
	t := &m.tables[c.slot]
	if t.answers == nil && t.spent > m.doc.Len() {
		t.answers = m.relatedToAll(c)
	}
	if t.answers != nil {
		return t.answers[n]
	}
	for other := m.first(c.relation, n); other != tree.None; other = m.following(c.relation, n, other) {
		t.spent++
		if m.matches(c.options[0], other) {
			return true
		}
	}
	return false
}

// relatedToAll visits nodes in the order that puts each after those it depends on.
func (m *matcher) relatedToAll(c *condition) []bool {
	r, answers := c.relation, make([]bool, m.doc.Len())
	transitive := r == descendant || r == ancestor || r == laterSibling || r == earlierSibling
	leads := func(n tree.ID) bool {
		return n != tree.None && (transitive && answers[n] || m.matches(c.options[0], n))
	}
	end := m.doc.End(tree.Root)
	for i := tree.Root + 1; i < end; i++ {
		n := i
		if r < ancestor {
			n = end - i
		}
		switch {
		case m.doc.Kind(n) != tree.ElementNode:
		case r == descendant || r == child:
			parent := m.doc.Parent(n)
			answers[parent] = answers[parent] || leads(n)
		default:
			answers[n] = leads(m.first(r, n))
		}
	}
	return answers
}

// first returns the nearest node in the relation r to from, or None. Siblings are always elements.
func (m *matcher) first(r relation, from tree.ID) tree.ID {
	d := m.doc
	switch r {
	case self:
		return from
	case descendant, child:
		return d.FirstChild(from)
	case ancestor, parent:
		return d.Parent(from)
	}
	for {
		if r < ancestor {
			from = d.NextSibling(from)
		} else {
			from = d.PrevSibling(from)
		}
		if from == tree.None || d.Kind(from) == tree.ElementNode {
			return from
		}
	}
}

// following returns the node after n in the relation r to from, or None.
func (m *matcher) following(r relation, from, n tree.ID) tree.ID {
	switch r {
	case descendant:
		if n+1 < m.doc.End(from) {
			return n + 1
		}
	case child:
		return m.doc.NextSibling(n)
	case ancestor, laterSibling, earlierSibling:
		return m.first(r, n)
	}
	return tree.None
}

func (m *matcher) contains(c *condition, n tree.ID) bool {
	const bytesPerNode = 64 // searched in the time that the pass spends on a node
	t := &m.tables[c.slot]
	if t.answers == nil && t.spent > m.doc.Len() {
		t.answers = m.containsForAll(c.value)
	}
	if t.answers != nil {
		return t.answers[n]
	}
	text := m.doc.StringValue(query.At(n))
	t.spent += len(text) / bytesPerNode
	return strings.Contains(text, c.value)
}

func (m *matcher) containsForAll(want string) []bool {
	index, answers := m.doc.TextIndex(), make([]bool, m.doc.Len())
	found := -1 // the first occurrence at or after the node's start
	for n := range m.doc.End(tree.Root) {
		if start := index.Start[n]; found < start {
			offset := strings.Index(index.Text[start:], want)
			if offset < 0 {
				break
			}
			found = start + offset
		}
		answers[n] = found+len(want) <= index.Start[m.doc.End(n)]
	}
	return answers
}
