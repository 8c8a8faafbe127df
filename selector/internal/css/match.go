package css

import (
	"math"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

func (m *matcher) matches(c *compound, n tree.ID) bool {
	if c.universal {
		return m.doc.Kind(n) == tree.ElementNode && m.satisfies(c, n)
	}
	return m.tests[c.name].Element(m.doc, n) && m.satisfies(c, n)
}

func (m *matcher) satisfies(c *compound, n tree.ID) bool {
	for i := range c.conditions {
		if !m.holds(&c.conditions[i], n) {
			return false
		}
	}
	return true
}

func (m *matcher) holds(c *condition, n tree.ID) bool {
	switch c.test {
	case testAttribute:
		return m.hasAttribute(c, n) != (c.operator == '!')
	case testNth:
		return m.inSeries(c, n)
	case testRoot:
		return m.doc.Parent(n) == tree.Root
	case testScope:
		return n == m.scope
	case testEmpty:
		return m.isEmpty(n)
	case testContains:
		return m.contains(c, n)
	case testLang:
		return m.inLanguage(c, n)
	case testRelated:
		return m.related(c, n)
	}
	for _, option := range c.options {
		if m.matches(option, n) {
			return c.test == testAny
		}
	}
	return c.test == testNone
}

func (m *matcher) hasAttribute(c *condition, n tree.ID) bool {
	d, name := m.doc, &m.tests[c.name]
	for a, end := d.Attrs(n); a < end; a++ {
		if !name.MayBe(d.AttrName(a)) || !name.Attribute(d, n, a) {
			continue
		}
		if c.operator == 0 {
			return true
		}
		have, want := d.AttrValue(a), c.value
		if c.fold == foldAlways || c.fold == foldInHTML && d.IsHTML() {
			have, want = query.Lower(have), query.Lower(want)
		}
		if valueMatches(c.operator, have, want) {
			return true
		}
	}
	return false
}

func valueMatches(operator byte, have, want string) bool {
	switch operator {
	case '~':
		return query.HasWord(have, want)
	case '|':
		return query.HasSubtag(have, want)
	case '^':
		return want != "" && strings.HasPrefix(have, want)
	case '$':
		return want != "" && strings.HasSuffix(have, want)
	case '*':
		return want != "" && strings.Contains(have, want)
	}
	return have == want
}

func (m *matcher) inSeries(c *condition, n tree.ID) bool {
	atMost := c.first
	if c.step > 0 {
		atMost = math.MaxInt32
	}
	distance := m.doc.Position(n, c.fromEnd, c.ofType, atMost) - c.first
	if c.step == 0 {
		return distance == 0
	}
	return distance%c.step == 0 && distance/c.step >= 0
}

func (m *matcher) isEmpty(n tree.ID) bool {
	for inner := n + 1; inner < m.doc.End(n); inner++ {
		if kind := m.doc.Kind(inner); kind == tree.ElementNode || kind == tree.TextNode {
			return false
		}
	}
	return true
}

func (m *matcher) inLanguage(c *condition, n tree.ID) bool {
	language, ok := m.doc.Language(n, m.doc.IsHTML())
	return ok && slices.ContainsFunc(c.languages, func(want string) bool {
		return query.HasSubtag(query.Lower(language), query.Lower(want))
	})
}
