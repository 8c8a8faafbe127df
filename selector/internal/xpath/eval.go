package xpath

import (
	"math"
	"slices"

	"github.com/skitter/skitter/selector/internal/query"
)

type context struct {
	node           query.Node
	position, size int
}

// constant keeps the result of an opConstant.
type constant struct {
	known   bool
	value   query.Value
	nodes   []query.Node
	summary *summary
}

func (e *evaluator) constant(x *expr) *constant {
	k := &e.constants[x.slot]
	if k.known {
		return k
	}
	if k.known = true; x.typ != query.NodeSet {
		k.value = e.value(x.args[0], context{})
		return k
	}
	start := e.nodes(x.args[0], context{}, wantAll)
	k.nodes, e.stack = slices.Clone(e.stack[start:]), e.stack[:start]
	return k
}

func (e *evaluator) typeOf(x *expr) query.Type {
	if x.op == opVariable {
		return e.variables[x.slot].Type
	}
	return x.typ
}

// value evaluates x. A node set gives the string-value of its first node.
func (e *evaluator) value(x *expr, c context) query.Value {
	if x.typ == query.NodeSet {
		if n, ok := e.first(x, c, wantFirst); ok {
			return query.StringValue(e.doc.StringValue(n))
		}
		return query.StringValue("")
	}
	switch x.op {
	case opLiteral:
		return x.value
	case opVariable:
		return e.variables[x.slot]
	case opConstant:
		return e.constant(x).value
	case opCall:
		return x.function.call(call{e, x, c})
	case opNegate:
		return query.NumberValue(-e.number(x.args[0], c))
	case opAdd, opSubtract, opMultiply, opDivide, opModulo:
		return query.NumberValue(arithmetic(x.op, e.number(x.args[0], c), e.number(x.args[1], c)))
	}
	return query.BooleanValue(e.boolean(x, c))
}

func arithmetic(op operator, a, b float64) float64 {
	switch op {
	case opAdd:
		return a + b
	case opSubtract:
		return a - b
	case opMultiply:
		return a * b
	case opDivide:
		return a / b
	}
	return math.Mod(a, b)
}

func (e *evaluator) boolean(x *expr, c context) bool {
	switch x.op {
	case opOr:
		return e.boolean(x.args[0], c) || e.boolean(x.args[1], c)
	case opAnd:
		return e.boolean(x.args[0], c) && e.boolean(x.args[1], c)
	case opEqual, opNotEqual, opLess, opLessOrEqual, opGreater, opGreaterOrEqual:
		return e.compare(x.op, x.args[0], x.args[1], c)
	}
	if x.typ == query.NodeSet {
		_, ok := e.first(x, c, wantAny)
		return ok
	}
	return toBoolean(e.value(x, c))
}

func (e *evaluator) number(x *expr, c context) float64 { return toNumber(e.read(e.value(x, c))) }

// bytesPerVisit is how much text can be read for the cost of visiting a node.
const bytesPerVisit = 16

// read charges the budget for going through v.
func (e *evaluator) read(v query.Value) query.Value {
	e.budget -= int64(len(v.Text) / bytesPerVisit)
	return v
}

func (e *evaluator) string(x *expr, c context) string { return String(e.read(e.value(x, c))) }

func (e *evaluator) first(x *expr, c context, want want) (n query.Node, ok bool) {
	start := e.nodes(x, c, want)
	if ok = len(e.stack) > start; ok {
		n = e.stack[start]
	}
	e.stack = e.stack[:start]
	return n, ok
}
