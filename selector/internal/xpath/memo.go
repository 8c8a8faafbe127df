package xpath

import (
	"slices"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// costly is the number of visits from which a result is worth remembering.
const costly = 256

// A memo is what one evaluation leaves for the next of the same program on the same
// document. A field such as ../h2 or preceding::h2[1] is evaluated once for each item of a
// page, and without a memo would search the page again each time.
type memo struct {
	// It holds only while these are the same.
	tests     []query.Test
	variables []query.Value

	searches  []search
	constants []constant
	paths     map[pathStart]pathResult
	nodes     int // in paths
}

// A pathStart names the rest of a path, from one of its steps on.
type pathStart struct {
	step int
	want want
	last query.Node // of the contexts
}

type pathResult struct{ contexts, nodes []query.Node }

// recall takes up the memo of p, if the evaluation starts at a small part of the document.
func (e *evaluator) recall(p *Program, contexts []query.Node) {
	if len(contexts) != 1 {
		return
	}
	id := contexts[0].ID()
	if id == tree.Root || 2*int(e.doc.End(id)-id) > e.doc.Len() {
		return
	}
	e.program = p
	m, _ := e.doc.TakeMemo(p).(*memo)
	if m != nil && slices.Equal(m.tests, e.tests) && slices.Equal(m.variables, e.variables) {
		e.memo = m
		copy(e.searches, m.searches)
		copy(e.constants, m.constants)
	}
}

// remember leaves a memo with the document. The first costly evaluation that looks outside
// its context makes one, so most queries never pay for it.
func (e *evaluator) remember() {
	m := e.memo
	if e.program == nil || e.budget < 0 || m == nil && (!e.lookedOutside || e.fullBudget()-e.budget < costly) {
		return
	}
	if m == nil {
		m = &memo{tests: slices.Clone(e.tests), variables: slices.Clone(e.variables), paths: map[pathStart]pathResult{}}
	}
	m.searches, m.constants = append(m.searches[:0], e.searches...), append(m.constants[:0], e.constants...)
	e.doc.KeepMemo(e.program, m)
}

// followRemembering is follow for an evaluation that has a memo.
func (e *evaluator) followRemembering(steps []step, start int, want want) {
	const fewContexts = 64
	count := len(e.stack) - start
	if len(steps) == 0 || count == 0 {
		return
	}
	m, from := e.memo, pathStart{steps[0].index, want, e.stack[len(e.stack)-1]}
	if known, ok := m.paths[from]; ok && slices.Equal(known.contexts, e.stack[start:]) {
		e.budget -= int64(len(known.nodes))
		e.stack = append(e.stack[:start], known.nodes...)
		return
	}
	var contexts []query.Node
	if count <= fewContexts {
		contexts = slices.Clone(e.stack[start:])
	}
	before := e.budget
	e.takeStep(steps, start, want)
	e.followRemembering(steps[1:], start, want)
	if contexts == nil || before-e.budget < costly {
		return
	}
	size := count + len(e.stack) - start
	m.nodes += size
	if m.nodes > 2*e.doc.Len() {
		clear(m.paths)
		m.nodes = size
	}
	m.paths[from] = pathResult{contexts, slices.Clone(e.stack[start:])}
}
