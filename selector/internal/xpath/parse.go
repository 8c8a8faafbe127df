package xpath

import (
	"maps"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/selector/internal/query"
)

type parser struct {
	query.Scanner
	program *Program
}

type infix struct {
	text string
	op   operator
}

// levels lists the binary operators from the loosest to the tightest.
var levels = [][]infix{
	{{"or", opOr}},
	{{"and", opAnd}},
	{{"=", opEqual}, {"!=", opNotEqual}},
	{{"<=", opLessOrEqual}, {"<", opLess}, {">=", opGreaterOrEqual}, {">", opGreater}},
	{{"+", opAdd}, {"-", opSubtract}},
	{{"*", opMultiply}, {"div", opDivide}, {"mod", opModulo}},
}

func combine(op operator, typ query.Type, args ...*expr) *expr {
	x := &expr{op: op, typ: typ, args: args}
	for _, arg := range args {
		x.uses |= arg.uses
	}
	return x
}

func (p *parser) expression() *expr {
	p.Enter()
	defer p.Leave()
	return p.binary(0)
}

func (p *parser) binary(level int) *expr {
	if level == len(levels) {
		return p.unary()
	}
	x := p.binary(level + 1)
	for {
		i := slices.IndexFunc(levels[level], p.operator)
		if i < 0 {
			return x
		}
		op, typ := levels[level][i].op, query.Boolean
		if op >= opAdd {
			typ = query.Number
		}
		x = combine(op, typ, x, p.binary(level+1))
	}
}

func (p *parser) operator(in infix) bool {
	if isNameStart(rune(in.text[0])) {
		return p.keyword(in.text)
	}
	return p.symbol(in.text)
}

func (p *parser) unary() *expr {
	signs := 0
	for p.symbol("-") {
		signs++
	}
	x := p.path()
	for p.symbol("|") {
		x = combine(opUnion, query.NodeSet, p.nodeSet(x, `"|"`), p.nodeSet(p.path(), `"|"`))
	}
	for range signs {
		x = combine(opNegate, query.Number, x)
	}
	return x
}

func (p *parser) nodeSet(x *expr, user string) *expr {
	if x.typ != query.NodeSet {
		p.Fail(x.offset, "%s needs nodes, not a string, number or boolean", user)
	}
	return x
}

func (p *parser) path() *expr {
	p.skipSpace()
	start := p.Pos
	x := p.primary()
	if x == nil {
		return p.locationPath()
	}
	x.offset = start
	if predicates := p.predicates(); predicates != nil {
		x = combine(opFilter, query.NodeSet, p.nodeSet(x, "a predicate"))
		x.args, x.offset = append(x.args, predicates...), start
	}
	if p.Peek(0) == '/' {
		x = combine(opPath, query.NodeSet, p.nodeSet(x, `"/"`))
		x.steps, x.offset = p.moreSteps(nil), start
	}
	return x
}

// primary returns nil, having read nothing, where a location path must follow.
func (p *parser) primary() *expr {
	start := p.Pos
	switch c := p.Peek(0); {
	case p.atString():
		return &expr{op: opLiteral, typ: query.String, value: query.StringValue(p.quoted())}
	case query.IsDigit(c), c == '.' && query.IsDigit(p.Peek(1)):
		p.Digits()
		if p.Take(".") {
			p.Digits()
		}
		return &expr{op: opLiteral, typ: query.Number, value: query.NumberValue(parseNumber(p.Src[start:p.Pos]))}
	case p.Take("$"):
		name := p.qualifiedName()
		if name == "" {
			p.Expected("a variable's name")
		}
		p.program.variables = append(p.program.variables, variable{name, start})
		return &expr{op: opVariable, typ: query.String, slot: len(p.program.variables) - 1}
	case p.Take("("):
		x := p.expression()
		p.require(")")
		return x
	}
	if name := p.qualifiedName(); name != "" && !slices.Contains(nodeTypeNames, name) && p.symbol("(") {
		return p.call(name, start)
	}
	p.Pos = start
	return nil
}

func (p *parser) call(name string, offset int) *expr {
	f := functions[name]
	if f == nil {
		known := append(slices.Collect(maps.Keys(functions)), nodeTypeNames...)
		p.Fail(offset, "XPath 1.0 has no function %s()%s", name, suggest.Hint(name, known))
	}
	var args []*expr
	for !p.symbol(")") {
		if len(args) > 0 && !p.symbol(",") {
			p.Expected(`"," or ")"`)
		}
		arg := p.expression()
		if f.takesNodes {
			p.nodeSet(arg, name+"()")
		}
		args = append(args, arg)
	}
	if len(args) < f.min || len(args) > f.max {
		p.Fail(offset, "%s() takes %s, not %d", name, f.arity(), len(args))
	}
	if len(args) == 0 && f.max == 1 {
		args = []*expr{{op: opPath, typ: query.NodeSet, uses: usesNode}}
	}
	x := combine(opCall, f.result, args...)
	x.function = f
	x.uses |= f.uses
	switch name {
	case "re:test":
		p.precompile(x)
	case "translate":
		x.slot = p.program.translations
		p.program.translations++
	}
	return x
}

// precompile checks a pattern that is written out, so that a bad one fails
// even on a page where no node reaches it.
func (p *parser) precompile(call *expr) {
	var texts [2]string
	for i, arg := range call.args[1:] {
		if arg.op != opLiteral {
			return
		}
		texts[i] = String(arg.value)
	}
	var err error
	if call.pattern, err = compilePattern(texts[0], texts[1]); err != nil {
		p.Fail(call.args[1].offset, "%v", err)
	}
}

func (p *parser) predicates() []*expr {
	var list []*expr
	for p.symbol("[") {
		list = append(list, p.hoist(p.expression()))
		p.require("]")
	}
	return list
}

func (p *parser) locationPath() *expr {
	x := &expr{op: opPath, typ: query.NodeSet, offset: p.Pos}
	if p.Peek(0) != '/' {
		x.uses = usesNode
		x.steps = p.moreSteps(appendStep(nil, p.step()))
		return x
	}
	x.absolute = true
	p.Pos++
	if p.Peek(0) != '/' && !p.atStep() {
		return x
	}
	p.Pos = x.offset
	x.steps = p.moreSteps(nil)
	return x
}

func (p *parser) atStep() bool {
	p.skipSpace()
	return p.atName() || strings.IndexByte("*@.", p.Peek(0)) >= 0
}

func (p *parser) moreSteps(steps []step) []step {
	for p.symbol("/") {
		if p.Take("/") {
			steps = append(steps, step{axis: axisDescendantOrSelf})
		}
		steps = appendStep(steps, p.step())
	}
	for i := range steps {
		steps[i].index = p.program.steps
		p.program.steps++
	}
	return steps
}

func (p *parser) step() step {
	switch {
	case p.symbol(".."):
		return step{axis: axisParent}
	case p.symbol("."):
		return step{axis: axisSelf}
	}
	s := step{axis: p.axis()}
	p.nodeTest(&s)
	s.filters = p.predicates()
	if i := slices.IndexFunc(s.filters, (*expr).positional); i >= 0 {
		s.filters, s.ranked = s.filters[:i], s.filters[i:]
	}
	return s
}

func (p *parser) axis() axis {
	if p.Take("@") {
		return axisAttribute
	}
	start := p.Pos
	name := p.localName()
	if name == "" || !p.symbol("::") {
		p.Pos = start
		return axisChild
	}
	i := slices.Index(axisNames, name)
	if i < 0 {
		p.Fail(start, "no axis %q%s", name, suggest.Hint(name, axisNames))
	}
	return axis(i)
}

func (p *parser) nodeTest(s *step) {
	p.skipSpace()
	start, name := p.Pos, "*"
	if !p.Take("*") {
		if name = p.qualifiedName(); name == "" {
			p.Expected("a name or an expression")
		}
	}
	if !p.symbol("(") {
		test := query.Name{Local: name, Offset: start, Attribute: s.axis == axisAttribute}
		if prefix, local, found := strings.Cut(name, ":"); found {
			test.Prefix, test.Local = prefix, local
		} else if name == "*" {
			test.Prefix = "*"
		}
		s.test, s.name = testName, p.program.names.Add(test)
		return
	}
	i := slices.Index(nodeTypeNames, name)
	if i < 0 {
		p.Fail(start, "%s() cannot be a step; put the path inside the parentheses, or the call in a predicate", name)
	}
	s.test = nodeTest(i)
	p.skipSpace()
	if s.test == testInstruction && p.atString() {
		s.target = new(p.quoted())
	}
	p.require(")")
}
