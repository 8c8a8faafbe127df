package script

import (
	"cmp"

	"go.starlark.net/starlark"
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
	stored, err := s.run.page.Actions.State(name)
	if stored == nil || err != nil {
		return nil, false, err
	}
	value, err := s.run.fromData(stored)
	return value, err == nil, err
}

func (s state) SetKey(key, value starlark.Value) error {
	name, keyErr := s.run.keyText(key)
	data, err := s.run.toData(value, 0)
	if err = cmp.Or(keyErr, err, s.run.spend(1, entrySize)); err == nil {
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
