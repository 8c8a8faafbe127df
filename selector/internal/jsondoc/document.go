// Package jsondoc runs JSONPath on JSON that keeps its source text, so that
// numbers keep their digits and objects the order of their keys.
package jsondoc

import (
	"encoding/json"
	"strings"
	"sync"
)

// Document is a JSON text with the place of each value in it. Values are
// numbered in source order from 0, so those inside one follow it directly.
// A Document is safe for concurrent use.
type Document struct {
	src    string
	values []value

	decodeOnce sync.Once
	decoded    []any // each value as filters need it

	members memberIndexes
}

type value struct {
	start, stop       int32 // of its text
	keyStart, keyStop int32 // of its key with the quotes, in an object
	end               int32 // the first value that is not inside it
}

// Parse checks and indexes src, which must be shorter than 2 GiB. Text that is
// not strict JSON is first given to repair.
func Parse(src string, repair func(string) (string, error)) (*Document, error) {
	src = strings.TrimPrefix(src, "\ufeff")
	if !json.Valid([]byte(src)) {
		var err error
		if src, err = repair(src); err != nil {
			return nil, err
		}
	}
	d := &Document{src: src}
	d.index()
	return d, nil
}

// index relies on the text being valid.
func (d *Document) index() {
	var open []int32
	var next value
	for i := int32(0); int(i) < len(d.src); {
		start, last := i, int32(len(d.values))-1
		switch i++; d.src[start] {
		case ' ', '\t', '\r', '\n', ',':
			continue
		case ':': // the string before it was a key
			next = value{keyStart: d.values[last].start, keyStop: d.values[last].stop}
			d.values = d.values[:last]
			continue
		case ']', '}':
			closed := &d.values[open[len(open)-1]]
			closed.stop, closed.end, open = i, last+1, open[:len(open)-1]
			continue
		case '[', '{':
			open = append(open, last+1)
		case '"':
			for ; d.src[i] != '"'; i++ {
				if d.src[i] == '\\' {
					i++
				}
			}
			i++
		default:
			for int(i) < len(d.src) && d.src[i] > ' ' && d.src[i] != ',' && d.src[i] != ']' && d.src[i] != '}' {
				i++
			}
		}
		next.start, next.stop, next.end = start, i, last+2
		d.values, next = append(d.values, next), value{}
	}
}

// Raw returns the source text of the value v.
func (d *Document) Raw(v int32) string { return d.src[d.values[v].start:d.values[v].stop] }

// Key returns the name of v in its object, or "".
func (d *Document) Key(v int32) string {
	if at := d.values[v]; at.keyStop > 0 {
		return Unquote(d.src[at.keyStart:at.keyStop])
	}
	return ""
}

// Unquote returns the value of a valid JSON string.
func Unquote(raw string) string {
	if !strings.Contains(raw, `\`) {
		return raw[1 : len(raw)-1]
	}
	var s string
	_ = json.Unmarshal([]byte(raw), &s) // Parse has checked it
	return s
}

// decode returns v as encoding/json would with UseNumber.
func (d *Document) decode(v int32) any {
	d.decodeOnce.Do(func() {
		d.decoded = make([]any, len(d.values))
		for v := int32(len(d.values)) - 1; v >= 0; v-- {
			d.decoded[v] = d.assemble(v)
		}
	})
	return d.decoded[v]
}

// assemble decodes v, given the values inside it.
func (d *Document) assemble(v int32) any {
	switch raw := d.Raw(v); raw[0] {
	case '{':
		object := map[string]any{}
		for _, member := range d.Children(nil, v) {
			object[d.Key(member)] = d.decoded[member]
		}
		return object
	case '[':
		array := []any{}
		for _, element := range d.Children(nil, v) {
			array = append(array, d.decoded[element])
		}
		return array
	case '"':
		return Unquote(raw)
	case 't', 'f':
		return raw == "true"
	case 'n':
		return nil
	default:
		return json.Number(raw)
	}
}

// Children appends the values directly inside v to out.
func (d *Document) Children(out []int32, v int32) []int32 {
	for child := v + 1; child < d.values[v].end; child = d.values[child].end {
		out = append(out, child)
	}
	return out
}
