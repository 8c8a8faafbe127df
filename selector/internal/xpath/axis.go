package xpath

import (
	"slices"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// walk is a step being taken from one context.
type walk struct {
	*step
	room     int          // how many more nodes are of use
	contexts []query.Node // the siblings past one of these are left to it
	floor    tree.ID      // the ancestors before this are done
}

// search remembers a step's last hunt for a single node: none matched from
// where it began up to where it stopped. The hunt from the next context usually
// joins that stretch, which keeps //li/preceding-sibling::h2[1] and
// //div[.//a] linear.
type search struct {
	known          bool
	began, stopped tree.ID
}

// walk pushes, in the order of the axis, the nodes that pass the step's test and filters.
func (e *evaluator) walk(w *walk, from query.Node) {
	id := from.ID()
	e.budget--
	if w.axis == axisSelf || w.axis == axisDescendantOrSelf || w.axis == axisAncestorOrSelf {
		if !e.offer(w, from) {
			return
		}
	}
	switch w.axis {
	case axisParent:
		if parent := e.parent(from); parent != tree.None {
			e.offer(w, query.At(parent))
		}
	case axisAncestor, axisAncestorOrSelf:
		e.chain(w, e.parent(from))
	case axisFollowing:
		e.scan(w, e.after(from), e.doc.End(tree.Root))
	case axisPreceding:
		e.scanBack(w, id)
	default:
		if from.InTree() {
			e.walkInTree(w, id)
		}
	}
}

// walkInTree takes the axes that are empty from an attribute.
func (e *evaluator) walkInTree(w *walk, id tree.ID) {
	d := e.doc
	switch w.axis {
	case axisChild:
		for n := id + 1; n < d.End(id) && e.offer(w, query.At(n)); {
			n = d.End(n)
		}
	case axisDescendant, axisDescendantOrSelf:
		e.scan(w, id+1, d.End(id))
	case axisFollowingSibling:
		e.chain(w, d.NextSibling(id))
	case axisPrecedingSibling:
		e.chain(w, d.PrevSibling(id))
	case axisAttribute:
		for a, end := d.Attrs(id); a < end && e.offer(w, query.AttributeAt(id, a)); {
			a++
		}
	case axisNamespace:
		if d.Kind(id) != tree.ElementNode {
			return
		}
		nodes, work := d.NamespaceNodes(id)
		e.budget -= int64(work)
		for _, n := range nodes {
			if !e.offer(w, n) {
				return
			}
		}
	}
}

func (e *evaluator) parent(n query.Node) tree.ID {
	if n.InTree() {
		return e.doc.Parent(n.ID())
	}
	return n.ID()
}

// after returns where the following axis of n begins.
func (e *evaluator) after(n query.Node) tree.ID {
	if n.InTree() {
		return e.doc.End(n.ID())
	}
	return n.ID() + 1
}

// scan offers the nodes in [from, to).
func (e *evaluator) scan(w *walk, from, to tree.ID) {
	n, last, single := from, &e.searches[w.index], w.room == 1
	if single && last.known && last.began <= from && from < last.stopped {
		from, n = last.began, last.stopped
	}
	for ; n < to; n++ {
		if w.test == testName {
			found := e.tests[w.name].Find(e.doc, n, to)
			e.budget -= int64(found-n) / 4 // skipping is that much cheaper than a visit
			n = found
		}
		if n == to || !e.offer(w, query.At(n)) {
			break
		}
	}
	if single {
		*last = search{true, from, n}
	}
}

// scanBack offers the nodes before from, nearest first, but for its ancestors.
func (e *evaluator) scanBack(w *walk, from tree.ID) {
	last, single := &e.searches[w.index], w.room == 1
	joins := single && last.known && last.began <= from
	n := from
	for {
		// Of the stretch that the last hunt passed, only the ancestors that it skipped are left.
		if joins && n <= last.began && n > last.stopped {
			if n = e.doc.Parent(n); n < last.stopped || e.doc.End(n) > from {
				n = last.stopped
			}
		} else {
			n--
		}
		e.budget--
		if n <= tree.Root || e.doc.End(n) <= from && !e.offer(w, query.At(n)) {
			break
		}
	}
	if single {
		*last = search{true, from, max(n, tree.Root)}
	}
}

// chain offers first and the ancestors or siblings that the axis reaches after it.
func (e *evaluator) chain(w *walk, first tree.ID) {
	last, single := &e.searches[w.index], w.room == 1 && w.contexts == nil
	n := first
	for ; n != tree.None; n = e.next(w, n) {
		if single && last.known && e.passed(w.axis, *last, n) {
			if n = last.stopped; n == tree.None {
				break
			}
		}
		if !e.offer(w, query.At(n)) {
			break
		}
	}
	if single && first != tree.None {
		*last = search{true, first, n}
	}
}

func (e *evaluator) next(w *walk, n tree.ID) tree.ID {
	if w.axis == axisAncestor || w.axis == axisAncestorOrSelf {
		if n < w.floor {
			return tree.None
		}
		return e.doc.Parent(n)
	}
	if _, isContext := slices.BinarySearch(w.contexts, query.At(n)); isContext {
		return tree.None
	}
	if w.axis == axisFollowingSibling {
		return e.doc.NextSibling(n)
	}
	return e.doc.PrevSibling(n)
}

// passed reports whether the search s along a chain went through n.
func (e *evaluator) passed(a axis, s search, n tree.ID) bool {
	d := e.doc
	switch a {
	case axisFollowingSibling:
		return d.Parent(n) == d.Parent(s.began) && s.began <= n && (n < s.stopped || s.stopped == tree.None)
	case axisPrecedingSibling:
		return d.Parent(n) == d.Parent(s.began) && s.stopped < n && n <= s.began
	}
	return s.stopped < n && n <= s.began && s.began < d.End(n)
}

// offer pushes n if it passes, and reports whether the walk should go on.
func (e *evaluator) offer(w *walk, n query.Node) bool {
	e.budget--
	if e.budget < 0 {
		return false
	}
	if !e.passes(w.step, n) {
		return true
	}
	for _, x := range w.filters {
		if !e.boolean(x, context{node: n}) {
			return true
		}
	}
	e.stack = append(e.stack, n)
	w.room--
	return w.room > 0
}

// passes applies the node test. A name selects only the principal type of its axis.
func (e *evaluator) passes(s *step, n query.Node) bool {
	d, id := e.doc, n.ID()
	switch {
	case s.axis == axisAttribute && s.test == testName:
		return e.tests[s.name].Attribute(d, id, n.Attr())
	case s.test == testNode:
		return true
	case s.axis == axisNamespace && s.test == testName:
		name := e.names[s.name]
		return name.Prefix == "*" || name.Prefix == "" && name.Local == d.Declaration(n).Prefix
	case !n.InTree():
		return false
	case s.test == testName:
		return e.tests[s.name].Element(d, id)
	case s.test == testText:
		return d.Kind(id) == tree.TextNode
	case s.test == testComment:
		return d.Kind(id) == tree.CommentNode
	}
	return d.Kind(id) == tree.ProcInstNode && (s.target == nil || *s.target == d.LocalName(id))
}
