package changes

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/format"
)

// A differ looks up each known item in a run's index, and removes it. The items that remain
// are new.
type differ struct {
	Comparison
	Counts
	run *run
	out *json.Encoder
}

func (d *differ) compare(old *entry) error {
	now, seen := d.run.items[old.ID]
	delete(d.run.items, old.ID)
	switch {
	case !seen && d.Complete && d.run.pages.ruleOut(old.Source):
		d.Gone++
		return d.write(change{Change: "gone", Key: old.Key, Item: old.Item})
	case !seen || now.partial:
		d.Unseen++
		return nil
	case now.hash == maphash.Bytes(d.run.seed, d.compared(old.Item)):
		d.Unchanged++
		return nil
	}
	items, err := d.View.Items(d.Run, now.id-1, 1)
	if err != nil || len(items) == 0 {
		return errors.Join(errors.New("reading a changed item"), err)
	}
	c := change{Change: "changed", Key: old.Key, Item: items[0].JSON}
	if c.Fields, c.Was = d.changedFields(old.Item, c.Item); len(c.Fields) == 0 {
		d.Unchanged++
		return nil
	}
	d.Changed++
	return d.write(c)
}

var null = json.RawMessage("null")

// changedFields ignores the order of fields, and treats a null field as an absent one.
func (d *differ) changedFields(old, now []byte) (names []string, was map[string]json.RawMessage) {
	was = map[string]json.RawMessage{}
	var values [2]map[string]json.RawMessage
	for i, item := range [][]byte{now, old} {
		values[i] = map[string]json.RawMessage{}
		for name, value := range format.Members(item) {
			if !bytes.Equal(value, null) {
				values[i][string(name)] = value
				names = append(names, string(name))
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		if was[name] != nil || slices.Contains(d.Ignore, name) || bytes.Equal(values[0][name], values[1][name]) {
			return true
		}
		if was[name] = values[1][name]; was[name] == nil {
			was[name] = null
		}
		return false
	}), was
}

func (d *differ) addIfNew(item feed.Item) error {
	if item.Key == "" {
		d.Keyless++
	}
	id := d.identify(item)
	if _, isNew := d.run.items[id]; !isNew {
		return nil
	}
	delete(d.run.items, id)
	d.New++
	return d.write(change{Change: "new", Key: json.RawMessage(item.Key), Item: item.JSON})
}

func (d *differ) write(c change) error {
	if len(c.Key) == 0 {
		c.Key = json.RawMessage("{}")
	}
	return d.out.Encode(c)
}
