package skitter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
)

// A Record is an item whose fields are known only at run time, as a rule
// spider's are. Unlike a map it keeps their order. The zero value is empty.
type Record struct {
	// Type stands in for a struct's name where feeds choose items by type.
	Type   string
	fields []recordField
}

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
}

// Delete removes a field, if the record has it.
func (r *Record) Delete(name string) {
	if i := r.index(name); i >= 0 {
		r.fields = slices.Delete(r.fields, i, i+1)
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
	return slices.IndexFunc(r.fields, func(f recordField) bool { return f.name == name })
}

// MarshalJSON writes the fields as one object, in order.
func (r Record) MarshalJSON() ([]byte, error) {
	out := bytes.NewBuffer(append(make([]byte, 0, 256), '{'))
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	// Encode ends each value with a newline, which becomes the separator.
	write := func(value any, separator byte) error {
		if err := encoder.Encode(value); err != nil {
			return err
		}
		out.Bytes()[out.Len()-1] = separator
		return nil
	}
	for i := range r.fields {
		f := &r.fields[i]
		_ = write(&f.name, ':') // a string always encodes
		if err := write(f.value, ','); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.name, err)
		}
	}
	return append(bytes.TrimSuffix(out.Bytes(), []byte{','}), '}'), nil
}

// UnmarshalJSON sets the object's fields in order. Numbers become [json.Number],
// and objects and arrays [json.RawMessage], so that nothing changes on the way.
func (r *Record) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return fmt.Errorf("a record is a JSON object, not %.40s", data)
	}
	for decoder.More() {
		name, err := decoder.Token()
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
		r.Set(fmt.Sprint(name), value)
	}
	return nil
}
