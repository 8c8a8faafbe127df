package xpath

import (
	"math"
	"slices"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

const unlimited = math.MaxInt32

// want says how much of a node set the caller will look at. It may get more.
type want uint8

const (
	wantAll want = iota
	wantFirst
	wantAny
)

// nodes pushes the node set x in document order, and returns where it starts on the stack.
func (e *evaluator) nodes(x *expr, c context, want want) (start int) {
	start = len(e.stack)
	switch x.op {
	case opPath:
		switch {
		case x.args != nil:
			e.nodes(x.args[0], c, wantAll)
		case x.absolute:
			e.lookedOutside = true
			e.stack = append(e.stack, query.At(tree.Root))
		default:
			e.stack = append(e.stack, c.node)
		}
		e.follow(x.steps, start, want)
	case opFilter:
		if e.lastRank(x.args[1]) == 1 && x.args[1].op == opLiteral {
			e.nodes(x.args[0], c, wantFirst)
		} else {
			e.nodes(x.args[0], c, wantAll)
		}
		e.rank(x.args[1:], start)
	case opUnion:
		e.nodes(x.args[0], c, want)
		e.nodes(x.args[1], c, want)
		e.stack = query.Order(e.stack, start)
	case opConstant:
		nodes := e.constant(x).nodes
		if want != wantAll {
			nodes = nodes[:min(len(nodes), 1)]
		}
		e.budget -= int64(len(nodes))
		e.stack = append(e.stack, nodes...)
	default:
		e.ids(x.args[0], c)
	}
	return start
}

// follow replaces the nodes from start on with those that steps lead to.
func (e *evaluator) follow(steps []step, start int, want want) {
	if e.memo != nil {
		e.followRemembering(steps, start, want)
		return
	}
	for ; len(steps) > 0 && len(e.stack) > start; steps = steps[1:] {
		e.takeStep(steps, start, want)
	}
}

// takeStep replaces the nodes from start on with those that the first of steps leads to.
func (e *evaluator) takeStep(steps []step, start int, want want) {
	s, end := &steps[0], len(e.stack)
	if len(steps) > 1 {
		want = wantAll
	}
	e.lookedOutside = e.lookedOutside || s.axis >= axisFollowing
	if len(s.ranked) == 0 {
		e.stepTogether(s, start, want)
	} else {
		e.stepApart(s, start, want)
	}
	e.stack = query.Order(append(e.stack[:start], e.stack[end:]...), start)
}

// satisfied reports whether the results from end on make the context next needless.
func (e *evaluator) satisfied(s *step, end int, next query.Node, want want) bool {
	if want == wantAll || len(e.stack) == end {
		return e.budget < 0
	}
	return want == wantAny || s.axis < axisParent && e.stack[end] < next
}

// stepTogether pushes what a step without positions finds from the contexts,
// which are the nodes from start on. It leaves out whatever part of one
// context's axis another's covers.
func (e *evaluator) stepTogether(s *step, start int, want want) {
	end := len(e.stack)
	contexts := e.stack[start:end] // stays readable if the stack moves
	switch s.axis {
	case axisPreceding:
		contexts = contexts[len(contexts)-1:]
	case axisFollowing:
		for len(contexts) > 1 && e.after(contexts[1]) <= e.after(contexts[0]) {
			contexts = contexts[1:]
		}
		contexts = contexts[:1]
	}
	w := walk{step: s}
	if len(contexts) > 1 {
		w.contexts = contexts
	}
	covered := tree.Root
	for _, n := range contexts {
		if e.satisfied(s, end, n, want) {
			return
		}
		if (s.axis == axisDescendant || s.axis == axisDescendantOrSelf) && n.InTree() {
			if n.ID() < covered {
				continue
			}
			covered = e.doc.End(n.ID())
		}
		if w.room = unlimited; want == wantAny || want == wantFirst && !s.axis.reverse() {
			w.room = 1
		}
		mark := len(e.stack)
		e.walk(&w, n)
		if s.axis.reverse() {
			slices.Reverse(e.stack[mark:])
		}
		w.floor = n.ID()
	}
}

// stepApart is stepTogether for a step whose predicates count along each context's own axis.
func (e *evaluator) stepApart(s *step, start int, want want) {
	end, room, ordered := len(e.stack), e.lastRank(s.ranked[0]), 0
	for _, n := range e.stack[start:end] {
		if e.satisfied(s, end, n, want) {
			return
		}
		mark := len(e.stack)
		e.walk(&walk{step: s, room: room}, n)
		e.rank(s.ranked, mark)
		if s.axis.reverse() {
			slices.Reverse(e.stack[mark:])
		}
		ordered = e.dropRepeats(end, ordered)
	}
}

// dropRepeats orders the nodes from start on each time that they have doubled
// since there were ordered of them, which bounds their memory. It returns the new count.
func (e *evaluator) dropRepeats(start, ordered int) int {
	const (
		few      = 1024
		sortCost = 4 // visits, for each node
	)
	if len(e.stack)-start <= 2*ordered+few {
		return ordered
	}
	e.budget -= sortCost * int64(len(e.stack)-start)
	e.stack = query.Order(e.stack, start)
	return len(e.stack) - start
}

// rank keeps those of the nodes from start on that pass each predicate in turn.
func (e *evaluator) rank(predicates []*expr, start int) {
	for _, x := range predicates {
		size, kept, numeric := len(e.stack)-start, start, e.typeOf(x) == query.Number
		e.budget -= int64(size)
		for i := 0; i < size && e.budget >= 0; i++ {
			c := context{e.stack[start+i], i + 1, size}
			if numeric && e.number(x, c) == float64(c.position) || !numeric && e.boolean(x, c) {
				e.stack[kept] = c.node
				kept++
			}
		}
		e.stack = e.stack[:kept]
	}
}
