// Package xpath compiles and evaluates XPath 1.0. It only reads the document.
//
// A path is evaluated a step at a time over a whole sorted set of nodes, which
// lets each axis visit a node once however many contexts lead to it. Node sets
// live on one reused stack, so a query allocates only the strings that it builds.
package xpath

import (
	"errors"
	"regexp"
	"sync"

	"github.com/skitter/skitter/selector/internal/query"
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	root         *expr
	names        query.Names
	variables    []variable
	constants    int
	steps        int
	translations int
}

type variable struct {
	name   string
	offset int
}

// Compile parses src. Its error is a *query.Error.
func Compile(src string) (*Program, error) {
	p := parser{query.Scanner{Src: src}, new(Program)}
	return p.program, query.Parse(func() {
		p.program.root = p.expression()
		p.skipSpace()
		if p.Rest() != "" {
			p.Expected("an operator or the end")
		}
	})
}

// FromRoot reports whether the expression reads a path that begins with "/", outside any predicate.
func (p *Program) FromRoot() bool { return p.root.fromRoot() }

// SelectsNodes reports whether the result is a node set, for Select, rather than a value, for Evaluate.
func (p *Program) SelectsNodes() bool { return p.root.typ == query.NodeSet }

// Select appends to out, in document order, the nodes that are selected from
// any of contexts, which must be in document order too.
func (p *Program) Select(out []query.Node, d *query.Document, contexts []query.Node, env query.Env) ([]query.Node, error) {
	e := p.begin(d, env)
	defer e.end()
	e.recall(p, contexts)
	want := wantAll
	if env.FirstOnly {
		want = wantFirst
	}
	switch x := p.root; {
	case e.err != nil:
	case x.op == opPath && !x.absolute && x.args == nil:
		e.stack = append(e.stack, contexts...)
		e.follow(x.steps, 0, want)
	default:
		if x.uses&usesNode == 0 {
			contexts = contexts[:1]
		}
		ordered := 0
		for _, n := range contexts {
			e.nodes(x, context{n, 1, 1}, want)
			ordered = e.dropRepeats(0, ordered)
		}
		e.stack = query.Order(e.stack, 0)
	}
	return append(out, e.stack...), e.failure()
}

// Evaluate returns the expression's value at the node n.
func (p *Program) Evaluate(d *query.Document, n query.Node, env query.Env) (value query.Value, err error) {
	e := p.begin(d, env)
	defer e.end()
	e.recall(p, []query.Node{n})
	if e.err == nil {
		value = e.value(p.root, context{n, 1, 1})
	}
	return value, e.failure()
}

// Some expressions are quadratic by their meaning, such as
// //a[count(preceding::b) = 1]. The budget stops them on a huge page.
const (
	baseBudget    = 200_000_000
	budgetPerNode = 100
)

var errTooMuchWork = errors.New("it visits too many nodes of this page; " +
	"narrow the predicates that search the page again for each node")

type evaluator struct {
	doc          *query.Document
	names        query.Names
	tests        []query.Test
	variables    []query.Value
	constants    []constant
	searches     []search
	translations []*translation
	stack        []query.Node
	budget       int64 // visits left; negative once the evaluation has failed
	err          error

	program       *Program // nil if the evaluation is not to be remembered
	memo          *memo    // or nil
	lookedOutside bool

	lastPattern [2]string // the source and flags of pattern
	pattern     *regexp.Regexp
}

var evaluators = sync.Pool{New: func() any { return new(evaluator) }}

const maxPooledNodes = 1 << 16

func (p *Program) begin(d *query.Document, env query.Env) *evaluator {
	e := evaluators.Get().(*evaluator)
	e.doc, e.names = d, p.names
	e.budget = e.fullBudget()
	e.tests, e.err = p.names.Bind(e.tests[:0], d, &env)
	e.constants = append(e.constants[:0], make([]constant, p.constants)...)
	e.searches = append(e.searches[:0], make([]search, p.steps)...)
	e.translations = append(e.translations[:0], make([]*translation, p.translations)...)
	e.variables, e.stack = e.variables[:0], e.stack[:0]
	for _, v := range p.variables {
		value, ok := env.Variables.Lookup(v.name)
		if !ok {
			e.fail(query.Errorf(v.offset, "the variable $%s has no value", v.name))
		}
		e.variables = append(e.variables, value)
	}
	return e
}

func (e *evaluator) fullBudget() int64 { return baseBudget + budgetPerNode*int64(e.doc.Len()) }

func (e *evaluator) end() {
	if e.err == nil {
		e.remember()
	}
	e.doc, e.program, e.memo, e.lookedOutside = nil, nil, nil, false
	clear(e.constants)
	clear(e.variables)
	clear(e.translations)
	if cap(e.stack) <= maxPooledNodes {
		evaluators.Put(e)
	}
}

func (e *evaluator) fail(err error) {
	if e.err == nil {
		e.err, e.budget = err, -1
	}
}

func (e *evaluator) failure() error {
	if e.err == nil && e.budget < 0 {
		return errTooMuchWork
	}
	return e.err
}
