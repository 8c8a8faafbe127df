package css

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/selector/internal/query"
)

var (
	firstChild  = condition{test: testNth, first: 1}
	lastChild   = condition{test: testNth, first: 1, fromEnd: true}
	firstOfType = condition{test: testNth, first: 1, ofType: true}
	lastOfType  = condition{test: testNth, first: 1, ofType: true, fromEnd: true}
	never       = []condition{{test: testAny}} // a saved page has no pointer, focus or history
)

var plainClasses = map[string][]condition{
	"root":          {{test: testRoot}},
	"scope":         {{test: testScope}},
	"empty":         {{test: testEmpty}},
	"first-child":   {firstChild},
	"last-child":    {lastChild},
	"only-child":    {firstChild, lastChild},
	"first-of-type": {firstOfType},
	"last-of-type":  {lastOfType},
	"only-of-type":  {firstOfType, lastOfType},
	"visited":       never,
	"hover":         never,
	"active":        never,
	"focus":         never,
	"target":        never,
}

// definedClasses are the HTML Standard's states, written as selectors.
var definedClasses = map[string]string{
	"link":     `a[href], area[href]`,
	"any-link": `:link`,
	"checked":  `input[checked]:is([type=checkbox], [type=radio]), option[selected]`,
	"enabled":  `:is(button, input, select, textarea, fieldset, optgroup, option):not(:disabled)`,
	"disabled": `:is(button, input, select, textarea, fieldset, optgroup, option)[disabled],
		optgroup[disabled] > option,
		:is(button, input, select, textarea, fieldset):is(
			fieldset[disabled] > *, fieldset[disabled] > :not(legend:first-of-type) *)`,
}

var nthClasses = map[string]condition{
	"nth-child":        firstChild,
	"nth-last-child":   lastChild,
	"nth-of-type":      firstOfType,
	"nth-last-of-type": lastOfType,
}

var functionalClasses = slices.AppendSeq([]string{"is", "where", "not", "has", "contains", "lang"}, maps.Keys(nthClasses))

func (p *parser) pseudoClass() []condition {
	start := p.Pos
	name := query.Lower(p.identifier("a pseudo-class"))
	if slices.Contains(functionalClasses, name) {
		if !p.Take("(") {
			p.Expected(`"("`)
		}
		c := p.arguments(name)
		p.require(")")
		return []condition{c}
	}
	if definition, ok := definedClasses[name]; ok {
		inner := parser{query.Scanner{Src: definition}, p.program}
		return []condition{inner.arguments("is")}
	}
	conditions, ok := plainClasses[name]
	if !ok {
		if name == "text" || name == "attr" {
			p.Fail(start, "::%s needs two colons", name)
		}
		known := slices.Concat(functionalClasses, slices.Collect(maps.Keys(plainClasses)), slices.Collect(maps.Keys(definedClasses)))
		p.Fail(start, "no pseudo-class :%s%s", name, suggest.Hint(name, known))
	}
	p.program.usesScope = p.program.usesScope || name == "scope"
	return conditions
}

func (p *parser) arguments(name string) condition {
	switch name {
	case "is", "where":
		return condition{test: testAny, options: commaList(p, p.subject)}
	case "not":
		return condition{test: testNone, options: commaList(p, p.subject)}
	case "has":
		return condition{test: testAny, options: commaList(p, p.anchor)}
	case "contains":
		return condition{test: testContains, value: p.value("the text to look for"), slot: p.newSlot()}
	case "lang":
		return condition{test: testLang, languages: commaList(p, func() string { return p.value("a language") })}
	}
	c := nthClasses[name]
	c.step, c.first = p.series()
	return c
}

func commaList[T any](p *parser, entry func() T) []T {
	list := []T{entry()}
	for p.skipSpace(); p.Take(","); p.skipSpace() {
		list = append(list, entry())
	}
	return list
}

// subject reads a complex selector as conditions on its last element.
func (p *parser) subject() *compound {
	compounds := p.complex(self, false)
	for i, c := range compounds[1:] {
		p.relate(c, c.from.inverse(), compounds[i])
	}
	return compounds[len(compounds)-1]
}

// anchor reads a relative selector as conditions on the element it starts from.
func (p *parser) anchor() *compound {
	p.skipSpace()
	anchor := &compound{universal: true}
	left := anchor
	for _, c := range p.complex(p.combinator(), false) {
		p.relate(left, c.from, c)
		left = c
	}
	return anchor
}

func (p *parser) relate(c *compound, r relation, other *compound) {
	c.conditions = append(c.conditions, condition{test: testRelated, relation: r, options: []*compound{other}, slot: p.newSlot()})
}

func (p *parser) newSlot() int {
	p.program.slots++
	return p.program.slots - 1
}

// series reads An+B.
func (p *parser) series() (step, first int) {
	p.skipSpace()
	start := p.Pos
	switch query.Lower(p.name()) {
	case "odd":
		return 2, 1
	case "even":
		return 2, 0
	}
	p.Pos = start
	sign, digits := p.sign(), p.Digits()
	if !p.Take("n") && !p.Take("N") {
		if digits == "" {
			p.Expected("a position such as 2, odd or 3n+1")
		}
		return 0, sign * integer(digits)
	}
	if step = sign; digits != "" {
		step *= integer(digits)
	}
	p.skipSpace()
	if p.Peek(0) != '+' && p.Peek(0) != '-' {
		return step, 0
	}
	sign = p.sign()
	p.skipSpace()
	if digits = p.Digits(); digits == "" {
		p.Expected("a number")
	}
	return step, sign * integer(digits)
}

func (p *parser) sign() int {
	if p.Take("-") {
		return -1
	}
	p.Take("+")
	return 1
}

// integer reads digits, clamped so that sums of positions cannot overflow.
func integer(digits string) int {
	n, _ := strconv.Atoi(digits) // the largest int if it is out of range
	return min(n, math.MaxInt32/2)
}
