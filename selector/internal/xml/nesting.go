package xml

import (
	"slices"
	"strings"
)

type openElement struct {
	name     string
	start    int // of its tag in the source
	bindings int // how many were in scope outside it
	namesake int // the depth of the nearest open element of this name, or 0
	firm     int // the depth of the nearest one, itself included, whose end tag will come
}

// nesting decides where elements end. Whether an end tag is missing shows only
// later, so a first pass lists those elements, and a second one, which knows
// them, ends each where its writer most likely meant to.
type nesting struct {
	open      []openElement
	innermost map[string]int // depth by name
	known     []int          // from the first pass: starts of unclosed elements, rising
	unclosed  []int          // found in this pass
}

// lacksEnd reports whether the first pass found no end tag for the element at start.
func (n *nesting) lacksEnd(start int) bool {
	_, found := slices.BinarySearch(n.known, start)
	return found
}

// depthForStart returns how many elements stay open when one called name
// starts: an unclosed <item> ends where the next begins.
func (n *nesting) depthForStart(name string) int {
	if depth := len(n.open); len(n.known) == 0 || depth == 0 || n.innermost[name] <= n.open[depth-1].firm {
		return depth
	}
	return n.innermost[name] - 1
}

// depthOfEnd returns the depth of the element that an end tag closes, or 0 if it is stray.
func (n *nesting) depthOfEnd(name string) int {
	depth := len(n.open)
	if depth == 0 || n.open[depth-1].name == name {
		return depth
	}
	if n.innermost[name] == 0 && strings.EqualFold(n.open[depth-1].name, name) {
		return depth
	}
	return n.innermost[name]
}

func (n *nesting) push(e openElement) {
	depth := len(n.open) + 1
	e.namesake, n.innermost[e.name] = n.innermost[e.name], depth
	if !n.lacksEnd(e.start) {
		e.firm = depth
	} else if depth > 1 {
		e.firm = n.open[depth-2].firm
	}
	n.open = append(n.open, e)
}

func (n *nesting) pop() openElement {
	e := n.open[len(n.open)-1]
	n.open, n.innermost[e.name] = n.open[:len(n.open)-1], e.namesake
	return e
}

// isVoid reports whether name is of an HTML element that feeds embed without an end tag.
func isVoid(name string) bool {
	switch strings.ToLower(name) {
	case "br", "hr", "img", "input", "meta", "wbr":
		return true
	}
	return false
}
