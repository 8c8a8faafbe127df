package field

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/skitter/skitter/selector"
)

// Object returns a step that reads fields inside its input, and gives them as a JSON object.
func Object(fields []*Field) Step {
	return Step{
		Key: KeyFields, Fields: fields,
		ReadsItem: slices.ContainsFunc(fields, func(f *Field) bool { return f.Chain.ReadsItem() }),
		Convert:   func(env *Env, in Value) (Value, error) { return readObject(fields, env, in) },
	}
}

func readObject(fields []*Field, env *Env, in Value) (Value, error) {
	read := &object{outer: env.Item, fields: fields}
	env.Item = read
	defer func() { env.Item = read.outer }()
	encoded := json.RawMessage("{")
	for _, f := range fields {
		value, err := f.Read(env, in, nil)
		if err != nil {
			return Value{}, err
		}
		read.values = append(read.values, value)
		if f.Hidden {
			continue
		}
		if len(encoded) > 1 {
			encoded = append(encoded, ',')
		}
		encoded = append(append(append(encoded, JSON(f.Name)...), ':'), JSON(value)...)
	}
	return Data(append(encoded, '}')), nil
}

// An object is the item as a nested field sees it: the fields above it in its own
// object, and then those of the objects around that.
type object struct {
	outer  Members // or nil
	fields []*Field
	values []any // of the fields read so far
}

func (o *object) index(name string) int {
	return slices.IndexFunc(o.fields[:len(o.values)], func(f *Field) bool { return f.Name == name })
}

func (o *object) Get(name string) (any, bool) {
	if i := o.index(name); i >= 0 {
		return o.values[i], true
	}
	if o.outer == nil {
		return nil, false
	}
	return o.outer.Get(name)
}

func (o *object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		if o.outer != nil {
			for name, value := range o.outer.All() {
				if o.index(name) < 0 && !yield(name, value) {
					return
				}
			}
		}
		for i, value := range o.values {
			if !yield(o.fields[i].Name, value) {
				return
			}
		}
	}
}

// takesMembersOf reports whether s, in making a list, should be given the members of v
// because v is a JSON array: so all: true reads $.sizes as it reads $.sizes[*].
func (s *Step) takesMembersOf(v Value) bool {
	if s.Type == nil && s.Fields == nil || v.match.Kind() != selector.KindArray {
		return false
	}
	// An array of plain values may be one object, whose fields are $[0] and $[1].
	kind := v.match.Children().Kind()
	return s.Type != nil || s.Fields != nil && (kind == selector.KindObject || kind == selector.KindNone)
}
