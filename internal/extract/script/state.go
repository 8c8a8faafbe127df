package script

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"github.com/skitter/skitter/internal/extract/field"
)

// state is page.state: JSON values by key, which the job keeps.
type state struct {
	opaque
	run *Run
}

func (s state) String() string { return "<state>" }

func (s state) Type() string { return "state" }

func (s state) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, err := s.run.keyText(key)
	if err != nil {
		return nil, false, err
	}
	if lent, ok := s.run.lent[name]; ok {
		return lent.value, true, nil
	}
	stored, err := s.run.page.Actions.State(name)
	if stored == nil || err != nil {
		return nil, false, err
	}
	value, err := s.run.fromData(stored)
	if err != nil {
		return nil, false, err
	}
	data, err := s.run.toData(value, 0) // spelled as storeChanges will spell it
	s.run.lend(name, value, field.JSON(data))
	return value, err == nil, err
}

// A lentValue is a list or a dict of the state that the callback holds, and may change
// in place, as in page.state["seen"].append(x).
type lentValue struct {
	value  starlark.Value
	stored []byte // as JSON
}

func (r *Run) lend(name string, value starlark.Value, stored []byte) {
	switch value.(type) {
	case *starlark.List, *starlark.Dict:
		if r.lent == nil {
			r.lent = map[string]lentValue{}
		}
		r.lent[name] = lentValue{value, stored}
	default:
		delete(r.lent, name)
	}
}

// storeChanges stores each lent value that has changed. One that was only read must not
// be written, or it would undo the change of a page that ran at the same time.
func (r *Run) storeChanges() error {
	for _, name := range slices.Sorted(maps.Keys(r.lent)) {
		data, err := r.toData(r.lent[name].value, 0)
		if err != nil {
			return fmt.Errorf("page.state[%.60q]: %w", name, err)
		}
		if !bytes.Equal(field.JSON(data), r.lent[name].stored) {
			r.page.Actions.SetState(name, data)
		}
	}
	return nil
}

func (s state) SetKey(key, value starlark.Value) error {
	name, keyErr := s.run.keyText(key)
	data, err := s.run.toData(value, 0)
	if err = cmp.Or(keyErr, err, s.run.spend(1, entrySize)); err == nil {
		s.run.lend(name, value, field.JSON(data))
		s.run.page.Actions.SetState(name, data)
	}
	return err
}

func stateMethods() methods {
	return methods{
		"get": getOrDefault,
		"set": func(c call) (starlark.Value, error) {
			var key, value starlark.Value
			if err := c.unpack("key", &key, "value", &value); err != nil {
				return nil, err
			}
			return starlark.None, self[state](c).SetKey(key, value)
		},
		"setdefault": func(c call) (starlark.Value, error) {
			var key, fallback starlark.Value
			if err := c.unpack("key", &key, "default", &fallback); err != nil {
				return nil, err
			}
			if value, found, err := self[state](c).Get(key); found || err != nil {
				return value, err
			}
			return fallback, self[state](c).SetKey(key, fallback)
		},
		"add": func(c call) (starlark.Value, error) {
			var key string
			n := int64(1)
			if err := c.unpack("key", &key, "n?", &n); err != nil {
				return nil, err
			}
			c.page.Actions.AddToState(key, n)
			return starlark.None, c.spend(1, entrySize+len(key))
		},
	}
}
