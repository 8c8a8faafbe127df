package script

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// An Object is a dict that has left a script. Its values are as [field.Data] takes them.
type Object []Member

// A Member is one entry of an [Object].
type Member struct {
	Name  string
	Value any
}

// All yields the members in order.
func (o Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, m := range o {
			if !yield(m.Name, m.Value) {
				return
			}
		}
	}
}

// set and lookup are for a dict that is not frozen, with keys that are strings, so nothing can fail.
func set(d *starlark.Dict, name string, value starlark.Value) {
	_ = d.SetKey(starlark.String(name), value)
}

func lookup(d *starlark.Dict, name string) starlark.Value {
	value, _, _ := d.Get(starlark.String(name))
	return value
}

func stringList(texts []string) *starlark.List {
	members := make([]starlark.Value, len(texts))
	for i, text := range texts {
		members[i] = starlark.String(text)
	}
	return starlark.NewList(members)
}

// madeStrings counts a list of parts of other strings.
func (r *Run) madeStrings(texts []string) (starlark.Value, error) {
	return stringList(texts), r.spend(len(texts)+1, 2*slotSize)
}

// fromData converts a field's value.
func (r *Run) fromData(data any) (starlark.Value, error) {
	switch data := data.(type) {
	case nil:
		return starlark.None, nil
	case string:
		return starlark.String(data), nil
	case bool:
		return starlark.Bool(data), nil
	case int64:
		return starlark.MakeInt64(data), nil
	case json.Number:
		return fromNumber(string(data))
	case json.RawMessage:
		return r.fromJSON(selector.ParseJSON(string(data)))
	case []any:
		members := make([]starlark.Value, len(data))
		for i, member := range data {
			var err error
			if members[i], err = r.fromData(member); err != nil {
				return nil, err
			}
		}
		return r.made(starlark.NewList(members))
	}
	return r.fromJSON(selector.ParseJSON(string(field.JSON(data))))
}

func fromNumber(digits string) (starlark.Value, error) {
	if i, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return starlark.MakeInt64(i), nil
	}
	d, err := parseDecimal(digits)
	if err == nil && !strings.ContainsAny(digits, ".eE") {
		return d.truncate(), nil
	}
	return d, err
}

// fromMembers returns a dict of the named members, or of all if names is nil.
func (r *Run) fromMembers(members field.Members, names []string) (*starlark.Dict, error) {
	d := starlark.NewDict(0)
	if members == nil {
		return d, nil
	}
	for name, data := range members.All() {
		if names != nil && !slices.Contains(names, name) {
			continue
		}
		value, err := r.fromData(data)
		if err != nil {
			return nil, err
		}
		set(d, name, value)
	}
	return d, nil
}

// requestData returns the page's data. A callback may change its copy, as an item that
// it completes; an expression gets a new one.
func (r *Run) requestData() (_ *starlark.Dict, err error) {
	if r.data == nil || r.page.Actions == nil {
		r.data, err = r.fromMembers(r.page.Env.Data, nil)
	}
	return r.data, err
}

// fromJSON converts the first match, which is a JSON value.
func (r *Run) fromJSON(s selector.Selection) (starlark.Value, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	switch s.Kind() {
	case selector.KindNone, selector.KindNull:
		return starlark.None, nil
	case selector.KindBool:
		return starlark.Bool(s.Text() == "true"), nil
	case selector.KindNumber:
		return fromNumber(s.Text())
	case selector.KindArray:
		children := s.Children()
		members := make([]starlark.Value, children.Len())
		for i := range members {
			var err error
			if members[i], err = r.fromJSON(children.At(i)); err != nil {
				return nil, err
			}
		}
		return r.made(starlark.NewList(members))
	case selector.KindObject:
		children := s.Children()
		d := starlark.NewDict(children.Len())
		for child := range children.All() {
			value, err := r.fromJSON(child)
			if err != nil {
				return nil, err
			}
			set(d, child.Name(), value)
		}
		return r.made(d)
	}
	return r.made(starlark.String(s.Get()))
}

// toData converts a value for an item or a request.
func (r *Run) toData(v starlark.Value, depth int) (any, error) {
	if err := r.descend(depth); err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case starlark.NoneType:
		return nil, nil
	case starlark.Bool:
		return bool(v), nil
	case starlark.String:
		return string(v), r.spend(1, len(v))
	case starlark.Int:
		if i, ok := v.Int64(); ok {
			return i, nil
		}
		digits := v.String()
		return json.Number(digits), r.spend(1, len(digits))
	case decimal:
		digits := v.String()
		return json.Number(digits), r.spend(1, len(digits))
	case moment, *link:
		return v.String(), nil
	case *starlark.Dict:
		e := encoder{Run: r, comma: ",", colon: ":"}
		err := e.value(v, depth)
		return json.RawMessage(e.out), err
	case *fileValue:
		if !r.inItem {
			return nil, errFileOutsideItem
		}
		return v.data, nil
	case *selection:
		return nil, fmt.Errorf("a %s is not data; call .get() or .getall() on it", v.Type())
	case *match:
		return nil, fmt.Errorf("a %s is not data; call .group() on it, or bool() to test it", v.Type())
	case starlark.Iterable:
		members, err := r.members(v)
		list := make([]any, len(members))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = r.toData(members[i], depth+1)
		}
		return list, err
	case starlark.Float:
		return nil, fmt.Errorf("%v is not a number that JSON can hold", v)
	}
	return nil, fmt.Errorf("a %s is not data; make a string or a number of it", typeName(v))
}

// toObject converts a dict, which may be nil.
func (r *Run) toObject(d *starlark.Dict) (Object, error) {
	if d == nil {
		return nil, nil
	}
	object := make(Object, 0, d.Len())
	for key, value := range d.Entries() {
		name, err := r.keyText(key)
		if err != nil {
			return nil, err
		}
		data, err := r.toData(value, 1)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		object = append(object, Member{name, data})
	}
	return object, r.spend(len(object)+1, entrySize)
}

// keyText returns a key as JSON has it.
func (r *Run) keyText(key starlark.Value) (string, error) {
	switch key := key.(type) {
	case starlark.String:
		return string(key), r.spend(1, len(key))
	case starlark.Int, decimal, moment:
		return key.String(), nil
	}
	return "", fmt.Errorf("a key in data must be a string, not %s", r.brief(key))
}
