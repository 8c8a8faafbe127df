package xpath

import "github.com/skitter/skitter/selector/internal/query"

// isBare reports whether s is axis::node() with no predicate.
func (s *step) isBare(a axis) bool {
	return s.axis == a && s.test == testNode && len(s.filters)+len(s.ranked) == 0
}

// appendStep adds s to a path. It drops ".", and spares "//name" from listing
// every node only to look at its children.
func appendStep(steps []step, s step) []step {
	last := len(steps) - 1
	switch {
	case s.isBare(axisSelf):
		return steps
	case last < 0 || s.axis != axisChild || !steps[last].isBare(axisDescendantOrSelf):
		return append(steps, s)
	}
	below := s
	below.axis = axisDescendant
	if len(s.ranked) == 0 {
		return append(steps[:last], below)
	}
	// Positions count among siblings, so visit the parents that have a candidate.
	below.filters, below.ranked = nil, nil
	return append(steps[:last], below, step{axis: axisParent}, s)
}

// hoist marks the parts of a predicate that are the same for every node, such
// as the inner path of //a[@href = //link/@href], to be evaluated once.
func (p *parser) hoist(x *expr) *expr {
	switch {
	case x.op == opLiteral || x.op == opVariable:
	case x.uses == 0:
		p.program.constants++
		return &expr{op: opConstant, typ: x.typ, offset: x.offset, args: []*expr{x}, slot: p.program.constants - 1}
	case x.op == opFilter: // its own predicates are done
		x.args[0] = p.hoist(x.args[0])
	default:
		for i, arg := range x.args {
			x.args[i] = p.hoist(arg)
		}
	}
	return x
}

// fromRoot reports whether x reads a path from the root, predicates aside.
func (x *expr) fromRoot() bool {
	if x.op == opFilter {
		return x.args[0].fromRoot()
	}
	for _, arg := range x.args {
		if arg.fromRoot() {
			return true
		}
	}
	return x.absolute
}

// lastRank returns the highest position at which the predicate x can hold.
func (e *evaluator) lastRank(x *expr) int {
	if (x.op == opEqual || x.op == opLess || x.op == opLessOrEqual) && x.args[0].function == positionFunction {
		x = x.args[1]
	}
	if x.uses == 0 && e.typeOf(x) == query.Number {
		if n := e.number(x, context{}); n < unlimited {
			return int(max(n, 1))
		}
	}
	return unlimited
}
