package jsondoc

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/skitter/skitter/selector/internal/query"
)

// Path is a compiled JSONPath. The library parses it and evaluates its filters;
// the segments are followed here, since the library would visit an object's
// members in random order and lose their text.
type Path struct {
	segments []*spec.Segment
	searches []search // of each segment
}

// search says whether a segment's filters go through all that is inside each
// candidate, or all of the document, which the library does at its own pace.
type search struct{ below, everywhere bool }

func searchOf(segment *spec.Segment) (s search) {
	for _, selector := range segment.Selectors() {
		if filter, ok := selector.(*spec.FilterSelector); ok && strings.Contains(filter.String(), "..") {
			s.below, s.everywhere = true, s.everywhere || strings.Contains(filter.String(), "$..")
		}
	}
	return s
}

// cost is the most values that filtering the children of v visits.
func (s search) cost(d *Document, v, root int32, children int) int64 {
	switch {
	case s.everywhere:
		return int64(children) * int64(d.values[root].end-root)
	case s.below:
		return int64(d.values[v].end - v)
	}
	return 0
}

// Compile parses src. Its error is a *query.Error.
func Compile(src string) (*Path, error) {
	if !strings.HasPrefix(src, "$") {
		return nil, query.Errorf(0, `a JSONPath starts with "$", as in $.items[0].name`)
	}
	path, err := jsonpath.Parse(src)
	if err == nil {
		p := &Path{segments: path.Query().Segments()}
		for _, segment := range p.segments {
			p.searches = append(p.searches, searchOf(segment))
		}
		return p, nil
	}
	fault := &query.Error{Offset: len(src), Message: strings.TrimPrefix(err.Error(), "jsonpath: ")}
	const marker = " at position "
	if i := strings.LastIndex(fault.Message, marker); i >= 0 {
		if position, err := strconv.Atoi(fault.Message[i+len(marker):]); err == nil {
			fault.Offset, fault.Message = min(max(position-1, 0), len(src)), fault.Message[:i]
		}
	}
	return nil, fault
}

// JSONPath keeps repeats, so $..*..*..* on a deep text would fill the memory.
const (
	baseBudget     = 20_000_000
	budgetPerValue = 20
)

var errTooMuchWork = errors.New(`it visits too many values of this text; use fewer ".." segments`)

// Select returns the values that p selects when "$" is root.
func (p *Path) Select(d *Document, root int32) ([]int32, error) {
	budget := baseBudget + budgetPerValue*int64(len(d.values))
	current := []int32{root}
	var children []int32
	for i, segment := range p.segments {
		var next []int32
		searches := p.searches[i]
		for _, v := range current {
			if selectors := segment.Selectors(); len(selectors) == 1 && !segment.IsDescendant() {
				var indexed bool
				if next, indexed = d.pickIndexed(next, selectors[0], v); indexed {
					continue
				}
			}
			end := v + 1
			if segment.IsDescendant() {
				end = d.values[v].end
			}
			for ; v < end; v++ {
				children = d.Children(children[:0], v)
				for _, s := range segment.Selectors() {
					budget -= 1 + int64(len(children)) + searches.cost(d, v, root, len(children))
					if budget < 0 {
						return nil, errTooMuchWork
					}
					next = d.pick(next, s, children, d.Raw(v)[0] == '[', root)
				}
			}
		}
		current = next
	}
	return current, nil
}

// pick appends those of one value's children that s selects.
func (d *Document) pick(out []int32, s spec.Selector, children []int32, array bool, root int32) []int32 {
	switch s := s.(type) {
	case spec.Name:
		for _, child := range slices.Backward(children) { // the last of a repeated key wins
			if !array && d.Key(child) == string(s) {
				return append(out, child)
			}
		}
	case spec.Index:
		if s < 0 {
			s += spec.Index(len(children))
		}
		if array && 0 <= s && int(s) < len(children) {
			return append(out, children[s])
		}
	case spec.SliceSelector:
		if array {
			return appendSlice(out, s, children)
		}
	case spec.WildcardSelector:
		return append(out, children...)
	case *spec.FilterSelector:
		for _, child := range children {
			if s.Eval(d.decode(child), d.decode(root)) {
				out = append(out, child)
			}
		}
	}
	return out
}

func appendSlice(out []int32, s spec.SliceSelector, elements []int32) []int32 {
	lower, upper := s.Bounds(len(elements))
	for i := lower; s.Step() > 0 && i < upper; i += s.Step() {
		out = append(out, elements[i])
	}
	for i := upper; s.Step() < 0 && i > lower; i += s.Step() {
		out = append(out, elements[i])
	}
	return out
}
