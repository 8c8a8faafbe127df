package jsondoc

import (
	"sync"

	"github.com/theory/jsonpath/spec"
)

const (
	// wide is the number of values inside an object or array from which it is worth an index.
	wide = 64
	// maxIndexes is more than the nesting of any item's fields. Items are read one after
	// another, so older indexes are of no more use.
	maxIndexes = 64
	// searchesBeforeIndex spares a value of which only a few members are wanted.
	searchesBeforeIndex = 8
)

// memberIndexes make an item of many fields linear, since each field looks for one member.
type memberIndexes struct {
	mu      sync.Mutex
	byValue map[int32]*memberIndex
}

type memberIndex struct {
	searches int
	children []int32
	byName   map[string]int32
}

// pickIndexed is pick by way of an index, and reports false if there is none for v or s.
func (d *Document) pickIndexed(out []int32, s spec.Selector, v int32) (_ []int32, ok bool) {
	name, isName := s.(spec.Name)
	if _, isIndex := s.(spec.Index); !isName && !isIndex || d.values[v].end-v < wide {
		return out, false
	}
	index := d.indexOf(v)
	if index == nil {
		return out, false
	}
	if !isName {
		return d.pick(out, s, index.children, d.Raw(v)[0] == '[', v), true
	}
	if child, found := index.byName[string(name)]; found {
		out = append(out, child)
	}
	return out, true
}

func (d *Document) indexOf(v int32) *memberIndex {
	indexes := &d.members
	indexes.mu.Lock()
	defer indexes.mu.Unlock()
	index := indexes.byValue[v]
	if index == nil {
		if indexes.byValue == nil || len(indexes.byValue) == maxIndexes {
			indexes.byValue = map[int32]*memberIndex{}
		}
		index = &memberIndex{}
		indexes.byValue[v] = index
	}
	index.searches++
	if index.searches < searchesBeforeIndex {
		return nil
	}
	if index.searches == searchesBeforeIndex {
		index.children = d.Children(nil, v)
		if d.Raw(v)[0] == '{' {
			index.byName = make(map[string]int32, len(index.children))
			for _, child := range index.children { // the last of a repeated key wins
				index.byName[d.Key(child)] = child
			}
		}
	}
	return index
}
