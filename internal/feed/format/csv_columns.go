package format

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/skitter/skitter"
)

// use makes the columns of pos the table's.
func (t *table) use(pos Position) {
	if slices.Equal(t.columns, pos.Columns) && t.adopted == pos.Adopted {
		return
	}
	t.columns, t.adopted = slices.Clone(pos.Columns), pos.Adopted
	t.index, t.loose = map[string]int{}, map[string]int{}
	for i, name := range slices.Backward(t.columns) {
		t.index[name] = i
		if i < t.adopted {
			t.loose[fold([]byte(name))] = i
		}
	}
}

func fold(name []byte) string { return string(bytes.ToLower(bytes.TrimSpace(name))) }

// find returns a field's column. A header that someone else wrote may spell its
// name in another case, or with spaces around it.
func (t *table) find(name []byte) (column int, ok bool) {
	column, ok = t.index[string(name)]
	if !ok && t.adopted > 0 {
		column, ok = t.loose[fold(name)]
	}
	return column, ok
}

// learn returns the columns of pos, then those that items need as well.
func (t *table) learn(pos Position, items []skitter.FeedItem) ([]string, error) {
	t.use(pos)
	var names [][]byte
	if t.fixed != nil {
		for _, name := range t.fixed {
			names = append(names, []byte(name))
		}
		t.assignColumns(names)
		items = nil
	}
	for _, item := range items {
		names = names[:0]
		for name := range Members(item.JSON) {
			names = append(names, t.guard(name))
		}
		t.assignColumns(names)
		if len(t.columns) > MaxColumns {
			return nil, fmt.Errorf("item %d brings the table past %d columns; choose some with the feed's fields", item.ID, MaxColumns)
		}
	}
	return slices.Clone(t.columns), nil
}

// assignColumns gives each of one row's fields a column of its own.
func (t *table) assignColumns(names [][]byte) {
	taken := make([]bool, t.adopted)
	names = slices.DeleteFunc(names, func(name []byte) bool {
		i, exact := t.index[string(name)]
		if exact && i < t.adopted {
			taken[i] = true
		}
		return exact
	})
	for _, name := range names {
		if i, ok := t.find(name); ok && i < t.adopted && !taken[i] {
			taken[i] = true
			continue
		}
		t.index[string(name)] = len(t.columns)
		t.columns = append(t.columns, string(name))
	}
}
