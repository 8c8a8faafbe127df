package xpath

import (
	"math"

	"github.com/skitter/skitter/selector/internal/query"
)

// mirrored returns the operator that holds when the operands change sides.
func (op operator) mirrored() operator {
	switch op {
	case opLess, opLessOrEqual:
		return op + opGreater - opLess
	case opGreater, opGreaterOrEqual:
		return op - opGreater + opLess
	}
	return op
}

// compare follows section 3.4: a node set compares true if any of its nodes does.
func (e *evaluator) compare(op operator, a, b *expr, c context) bool {
	if b.typ == query.NodeSet && (a.typ != query.NodeSet || a.op == opConstant) {
		op, a, b = op.mirrored(), b, a
	}
	if a.typ != query.NodeSet {
		return e.compareValues(op, e.value(a, c), e.value(b, c))
	}
	if b.typ == query.NodeSet {
		others := e.summarize(b, c)
		return e.anyText(a, c, func(text string) bool { return e.holds(others, op, text) })
	}
	value := e.value(b, c)
	switch {
	case value.Type == query.Boolean:
		return e.compareValues(op, query.BooleanValue(e.boolean(a, c)), value)
	case a.op == opConstant && value.Type == query.String:
		return e.holds(e.summarize(a, c), op.mirrored(), value.Text)
	}
	return e.anyText(a, c, func(text string) bool { return e.compareValues(op, query.StringValue(text), value) })
}

// anyText reports whether holds for the string-value of some node of x.
func (e *evaluator) anyText(x *expr, c context, holds func(string) bool) (found bool) {
	start := e.nodes(x, c, wantAll)
	for _, n := range e.stack[start:] {
		if found = holds(e.doc.StringValue(n)); found || e.budget < 0 {
			break
		}
	}
	e.stack = e.stack[:start]
	return found
}

func (e *evaluator) compareValues(op operator, a, b query.Value) bool {
	if op == opEqual || op == opNotEqual {
		return e.equal(a, b) == (op == opEqual)
	}
	x, y := toNumber(e.read(a)), toNumber(e.read(b))
	switch op {
	case opLess:
		return x < y
	case opLessOrEqual:
		return x <= y
	case opGreater:
		return x > y
	}
	return x >= y
}

func (e *evaluator) equal(a, b query.Value) bool {
	switch {
	case a.Type == query.Boolean || b.Type == query.Boolean:
		return toBoolean(a) == toBoolean(b)
	case a.Type == query.Number || b.Type == query.Number:
		return toNumber(e.read(a)) == toNumber(e.read(b))
	}
	return a.Text == b.Text
}

// summary is what comparing with a node set needs, so that comparing two sets
// takes the sum of their sizes and not the product.
type summary struct {
	texts     map[string]bool
	low, high float64 // NaN if no text is a number
}

func (e *evaluator) summarize(x *expr, c context) *summary {
	if x.op == opConstant && e.constant(x).summary != nil {
		return e.constant(x).summary
	}
	s := &summary{map[string]bool{}, math.NaN(), math.NaN()}
	e.anyText(x, c, func(text string) bool {
		e.budget -= int64(len(text) / bytesPerVisit)
		s.texts[text] = true
		n := parseNumber(text)
		if n < s.low || math.IsNaN(s.low) {
			s.low = n
		}
		if n > s.high || math.IsNaN(s.high) {
			s.high = n
		}
		return false
	})
	if x.op == opConstant {
		e.constant(x).summary = s
	}
	return s
}

// holds reports whether "text op other" is true of some other in s.
func (e *evaluator) holds(s *summary, op operator, text string) bool {
	e.budget -= int64(len(text) / bytesPerVisit)
	switch op {
	case opEqual:
		return s.texts[text]
	case opNotEqual:
		return len(s.texts) > 1 || len(s.texts) == 1 && !s.texts[text]
	case opLess, opLessOrEqual:
		return e.compareValues(op, query.StringValue(text), query.NumberValue(s.high))
	}
	return e.compareValues(op, query.StringValue(text), query.NumberValue(s.low))
}
