package skitter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/skitter/skitter/internal/base/plainjson"
)

// A Record is an item whose fields are known only at run time, as a rule
// spider's are. Unlike a map it keeps their order. The zero value is empty.
type Record struct {
	// Type is the item's type, as a struct's name is for a struct. Feeds can choose items
	// by it.
	Type   string
	fields []recordField
	places map[string]int // of the fields of a wide record, or nil
}

// wideRecord is the number of fields past which a map is quicker than a search.
const wideRecord = 32

type recordField struct {
	name  string
	value any
}

// Get returns a field's value and whether the record has that field.
func (r *Record) Get(name string) (any, bool) {
	if i := r.index(name); i >= 0 {
		return r.fields[i].value, true
	}
	return nil, false
}

// Set replaces a field's value, or adds the field at the end.
func (r *Record) Set(name string, value any) {
	if i := r.index(name); i >= 0 {
		r.fields[i].value = value
		return
	}
	r.fields = append(r.fields, recordField{name, value})
	if r.places != nil {
		r.places[name] = len(r.fields) - 1
	} else if len(r.fields) > wideRecord {
		r.places = make(map[string]int, 2*len(r.fields))
		for i, f := range r.fields {
			r.places[f.name] = i
		}
	}
}

// Delete removes a field, if the record has it.
func (r *Record) Delete(name string) {
	if i := r.index(name); i >= 0 {
		r.fields, r.places = slices.Delete(r.fields, i, i+1), nil
	}
}

// All yields the fields in order.
func (r *Record) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, f := range r.fields {
			if !yield(f.name, f.value) {
				return
			}
		}
	}
}

func (r *Record) index(name string) int {
	if r.places != nil {
		i, known := r.places[name]
		if !known {
			return -1
		}
		if i < len(r.fields) && r.fields[i].name == name { // a copy of r shares the map, and may have added to it
			return i
		}
	}
	return slices.IndexFunc(r.fields, func(f recordField) bool { return f.name == name })
}

// MarshalJSON writes the fields as one object, in order.
func (r Record) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 256), '{')
	for i, f := range r.fields {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = appendString(out, f.name) // a string always encodes
		var err error
		if out, err = appendField(append(out, ':'), f.value); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.name, err)
		}
	}
	return append(out, '}'), nil
}

// appendField writes what encoding/json would, but avoids reflection for the commonest
// values.
func appendField(out []byte, value any) (_ []byte, err error) {
	list, _ := value.([]any)
	if len(list) == 0 {
		return appendValue(out, value)
	}
	separator := byte('[')
	for _, member := range list {
		if out, err = appendValue(append(out, separator), member); err != nil {
			return nil, err
		}
		separator = ','
	}
	return append(out, ']'), nil
}

func appendValue(out []byte, value any) ([]byte, error) {
	switch value := value.(type) {
	case nil:
		return append(out, "null"...), nil
	case string:
		return appendString(out, value)
	case bool:
		return strconv.AppendBool(out, value), nil
	case int64:
		return strconv.AppendInt(out, value, 10), nil
	}
	return plainjson.Append(out, value)
}

func appendString(out []byte, text string) ([]byte, error) {
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError || r == '\u2028' || r == '\u2029' {
			return plainjson.Append(out, text)
		}
	}
	return append(append(append(out, '"'), text...), '"'), nil
}

// UnmarshalJSON sets the object's fields in order. Numbers become [json.Number],
// and objects and arrays [json.RawMessage], so that nothing changes on the way.
func (r *Record) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return fmt.Errorf("a record is a JSON object, not %.40s", data)
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return err
		}
		var value any
		switch raw[0] {
		case '{', '[':
			value = raw
		case '"', 't', 'f', 'n':
			_ = json.Unmarshal(raw, &value) // the decoder has just checked it
		default:
			value = json.Number(raw)
		}
		r.Set(fmt.Sprint(token), value)
	}
	return nil
}
