package query

import (
	"slices"
	"strings"
	"sync"

	"github.com/skitter/skitter/internal/base/tree"
)

// indexAfterPasses is how many times searches may go through a document before it is indexed.
const indexAfterPasses = 16

// A wordIndex lists, for the name of an attribute, the elements that have each word in it.
// It makes an item of hundreds of fields linear, when each looks for a class or an id.
type wordIndex struct {
	mu     sync.Mutex
	byName map[tree.Name]map[string][]tree.ID
}

// NoteSearched counts nodes that a search has gone past.
func (d *Document) NoteSearched(nodes int) {
	if nodes > shortWalk {
		d.searched.Add(int64(nodes))
	}
}

// WithWord returns, in order, the elements that may have word in an attribute that passes t.
// ok is false while searching is still cheaper than building an index.
func (d *Document) WithWord(t *Test, word string) (candidates []tree.ID, ok bool) {
	if d.searched.Load() < indexAfterPasses*int64(d.Len()) || t.anyName || t.other != tree.NoName || word == "" || strings.ContainsFunc(word, isSpace) {
		return nil, false
	}
	d.words.mu.Lock()
	defer d.words.mu.Unlock()
	if d.words.byName == nil {
		d.words.byName = map[tree.Name]map[string][]tree.ID{}
	}
	if d.words.byName[t.name] == nil {
		d.words.byName[t.name] = d.indexWords(t.name)
	}
	return d.words.byName[t.name][Lower(word)], true
}

func (d *Document) indexWords(name tree.Name) map[string][]tree.ID {
	index := map[string][]tree.ID{}
	for n := range d.End(tree.Root) {
		if d.Kind(n) != tree.ElementNode {
			continue
		}
		for a, end := d.Attrs(n); a < end; a++ {
			if d.AttrName(a) != name {
				continue
			}
			for word := range strings.FieldsFuncSeq(Lower(d.AttrValue(a)), isSpace) {
				if list := index[word]; len(list) == 0 || list[len(list)-1] != n {
					index[word] = append(list, n)
				}
			}
		}
	}
	return index
}

// Between returns the part of a sorted list that lies in [from, to).
func Between(list []tree.ID, from, to tree.ID) []tree.ID {
	first, _ := slices.BinarySearch(list, from)
	count, _ := slices.BinarySearch(list[first:], to)
	return list[first : first+count]
}

func isSpace(r rune) bool { return r <= ' ' && IsSpace(byte(r)) }
