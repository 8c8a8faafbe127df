package feed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/skitter/skitter/internal/feed/format"
)

// A chunk ends at the first read of the log that passes either limit.
const (
	chunkBytes = 2 << 20
	chunkItems = 16 << 10
	readItems  = 256
)

// A chunk is a stretch of the log.
type chunk struct {
	items []Item // those that the feed takes, as it takes them; valid until the next chunk
	last  int64  // the stretch's last ID, taken or not
}

// chunks reads the items with after < ID <= upTo that are in the log so far.
func (src source) chunks(ctx context.Context, after, upTo int64) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		pick := newPicker(src)
		c := chunk{last: after}
		for more := true; more; after = c.last {
			var err error
			if more, err = src.fill(&c, upTo, pick); err == nil {
				err = context.Cause(ctx)
			}
			if err != nil {
				yield(chunk{}, err)
				return
			}
			if c.last == after || !yield(c, nil) {
				return
			}
		}
	}
}

// items is chunks, an item at a time.
func (src source) items(ctx context.Context, after, upTo int64) Items {
	return func(yield func(Item, error) bool) {
		for c, err := range src.chunks(ctx, after, upTo) {
			if err != nil {
				yield(Item{}, err)
				return
			}
			for _, item := range c.items {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}

// fill makes c the chunk that follows it.
func (src source) fill(c *chunk, upTo int64, pick *picker) (more bool, err error) {
	clear(c.items)
	c.items = c.items[:0]
	for size, count := 0, 0; size < chunkBytes && count < chunkItems; {
		items, err := src.log.Items(c.last, readItems)
		if err != nil {
			return false, fmt.Errorf("reading the job's items: %w", err)
		}
		if len(items) == 0 {
			return false, nil
		}
		for _, item := range items {
			if item.ID > upTo {
				return false, nil
			}
			src.unmatched.see(item)
			c.last, size, count = item.ID, size+len(item.JSON), count+1
			if src.picked {
				c.items = append(c.items, item)
			} else if pick.takes(item) {
				if item.JSON, err = pick.fields(item); err != nil {
					return false, err
				}
				c.items = append(c.items, item)
			}
		}
	}
	return true, nil
}

// A picker chooses a feed's items and their fields.
type picker struct {
	source
	idName []byte
	names  [][]byte // `"name":` for each of Fields
	values map[string][]byte
}

func newPicker(src source) *picker {
	p := &picker{source: src, idName: append(quote(src.IDField), ':'), values: map[string][]byte{}}
	for _, field := range src.Fields {
		p.names = append(p.names, append(quote(cmp.Or(field.As, field.Name)), ':'))
	}
	return p
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

func (p *picker) takes(item Item) bool {
	return (len(p.ItemTypes) == 0 || slices.Contains(p.ItemTypes, item.Type)) && (p.Filter == nil || p.Filter(item))
}

func (p *picker) fields(item Item) ([]byte, error) {
	if p.Fields == nil && p.IDField == "" {
		return item.JSON, nil
	}
	out := []byte{'{'}
	add := func(name, value []byte) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(out, name...), value...)
	}
	if p.IDField != "" {
		add(p.idName, quote(p.run.ItemID(item.ID)))
	}
	clear(p.values)
	for name, value := range format.Members(item.JSON) {
		p.values[string(name)] = value
	}
	if p.Fields == nil {
		if p.values[p.IDField] != nil {
			return nil, Refusef("item %d has a field %q of its own; choose another id_field", item.ID, p.IDField)
		}
		if members := item.JSON[1 : len(item.JSON)-1]; len(members) > 0 {
			add(nil, members)
		}
		return append(out, '}'), nil
	}
	for i, field := range p.Fields {
		if value, ok := p.values[field.Name]; ok {
			add(p.names[i], value)
		}
	}
	return append(out, '}'), nil
}
