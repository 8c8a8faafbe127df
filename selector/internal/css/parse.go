package css

import (
	"slices"
	"strings"

	"github.com/skitter/skitter/selector/internal/query"
)

type parser struct {
	query.Scanner
	program *Program
}

func (p *parser) selectorList() {
	for {
		p.program.selectors = append(p.program.selectors, p.selector())
		if !p.Take(",") {
			break
		}
	}
	if p.Rest() != "" {
		p.Expected(`a combinator, "," or the end`)
	}
}

func (p *parser) selector() selector {
	s := selector{compounds: p.complex(self, true)}
	s.sideways = slices.ContainsFunc(s.compounds, func(c *compound) bool { return c.from >= nextSibling })
	s.scoped = slices.ContainsFunc(s.compounds[0].conditions, func(c condition) bool { return c.test == testScope })
	if !p.Take("::") {
		return s
	}
	p.pseudoElement(&s)
	p.skipSpace()
	if p.Rest() != "" && p.Peek(0) != ',' {
		p.Fail(p.Pos, "nothing can follow ::text or ::attr()")
	}
	last := s.compounds[len(s.compounds)-1]
	last.orSelf = last.from == descendant && last.universal && len(last.conditions) == 0
	return s
}

func (p *parser) pseudoElement(s *selector) {
	start := p.Pos
	switch name := query.Lower(p.identifier("text or attr(name)")); {
	case name == "text":
		s.output = outputText
	case name == "attr" && p.Take("("):
		s.output = outputAttribute
		p.skipSpace()
		if p.Peek(0) == '"' || p.Peek(0) == '\'' {
			s.attribute = p.attributeName(p.value("an attribute's name"))
		} else {
			s.attribute = p.program.names.Add(p.qualifiedName(true))
		}
		p.require(")")
	default:
		p.Fail(start, "no pseudo-element ::%s; there are ::text and ::attr(name)", name)
	}
}

// complex reads compounds and the combinators between them. At the top of
// the query it stops before a pseudo-element.
func (p *parser) complex(from relation, top bool) []*compound {
	p.Enter()
	defer p.Leave()
	var compounds []*compound
	for {
		p.skipSpace()
		compounds = append(compounds, p.compound(from))
		if strings.HasPrefix(p.Rest(), "::") {
			if !top {
				p.Fail(p.Pos, "a pseudo-element cannot stand inside parentheses")
			}
			return compounds
		}
		spaced := p.skipSpace()
		if from = p.combinator(); from != descendant {
			continue
		}
		if !spaced || p.Rest() == "" || p.Peek(0) == ',' || p.Peek(0) == ')' {
			return compounds
		}
	}
}

func (p *parser) combinator() relation {
	switch {
	case p.Take(">"):
		return child
	case p.Take("+"):
		return nextSibling
	case p.Take("~"):
		return laterSibling
	}
	return descendant
}

func (p *parser) compound(from relation) *compound {
	start := p.Pos
	name := query.Name{Prefix: "*", Local: "*"}
	if p.atIdentifier() || p.Peek(0) == '*' || p.Peek(0) == '|' {
		name = p.qualifiedName(false)
	}
	c := &compound{from: from, name: p.program.names.Add(name), universal: name.Prefix == "*" && name.Local == "*"}
	for {
		switch p.skipComments(); {
		case p.Take("."):
			class := p.identifier("a class name")
			c.conditions = append(c.conditions, condition{name: p.attributeName("class"), operator: '~', value: class})
		case p.Take("#"):
			id := p.name()
			if id == "" {
				p.Expected("an id")
			}
			c.conditions = append(c.conditions, condition{name: p.attributeName("id"), operator: '=', value: id})
		case p.Take("["):
			c.conditions = append(c.conditions, p.attribute())
		case strings.HasPrefix(p.Rest(), "::"):
			return c
		case p.Take(":"):
			c.conditions = append(c.conditions, p.pseudoClass()...)
		case p.Pos > start:
			return c
		case p.Peek(0) == '/':
			p.Fail(p.Pos, "expected a CSS selector; is this XPath?")
		default:
			p.Expected("a selector")
		}
	}
}

// qualifiedName reads "name", "prefix|name", "*|name" or "|name". An
// element's name may be "*".
func (p *parser) qualifiedName(attribute bool) query.Name {
	name := query.Name{Offset: p.Pos, Attribute: attribute, FoldInHTML: true}
	part := func() string {
		if p.Take("*") {
			return "*"
		}
		return p.identifier("a name")
	}
	if p.Peek(0) != '|' {
		name.Local = part()
	}
	if p.Peek(0) == '|' && (p.Peek(1) != '=' || name.Local == "") {
		p.Pos++
		name.Prefix, name.Local = name.Local, part()
		name.NoNamespace = name.Prefix == ""
	} else if !attribute { // CSS has no default namespace here, so any will do
		name.Prefix, name.Unprefixed = "*", true
	}
	if attribute && name.Local == "*" {
		p.Fail(p.Pos-1, `expected an attribute's name, found "*"`)
	}
	return name
}

func (p *parser) attributeName(local string) int {
	return p.program.names.Add(query.Name{Local: local, Attribute: true, FoldInHTML: true})
}

// caselessValues are the attributes whose values the HTML Standard has
// selectors compare without regard to ASCII case.
var caselessValues = strings.Fields(`accept accept-charset align alink axis bgcolor charset checked clear
	codetype color compact declare defer dir direction disabled enctype face frame hreflang http-equiv lang
	language link media method multiple nohref noresize noshade nowrap readonly rel rev rules scope scrolling
	selected shape target text type valign valuetype vlink`)

func (p *parser) attribute() condition {
	p.skipSpace()
	name := p.qualifiedName(true)
	c := condition{name: p.program.names.Add(name)}
	p.skipSpace()
	switch c.operator = p.Peek(0); {
	case p.Take("]"):
		return condition{name: c.name}
	case p.Take("="):
	case strings.IndexByte("~|^$*!", c.operator) >= 0 && p.Peek(1) == '=':
		p.Pos += 2
	default:
		p.Expected(`"]" or an operator such as "="`)
	}
	c.value = p.value("a value, in quotes unless it is a plain word")
	if slices.Contains(caselessValues, query.Lower(name.Local)) {
		c.fold = foldInHTML
	}
	switch p.skipSpace(); {
	case p.Take("i"), p.Take("I"):
		c.fold = foldAlways
	case p.Take("s"), p.Take("S"):
		c.fold = foldNever
	}
	p.skipSpace()
	if !p.Take("]") {
		p.Expected(`"]" (a value needs quotes unless it is a plain word)`)
	}
	return c
}
