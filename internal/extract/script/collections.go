package script

import (
	"slices"

	"go.starlark.net/starlark"
)

// These are the methods of Python's collections that Starlark lacks.

func listMethods() methods {
	return methods{
		"copy": copyAs("list"),
		"sort": func(c call) (starlark.Value, error) {
			c.args = slices.Concat(starlark.Tuple{c.self}, c.args)
			return c.replaceMembers(sorted(c))
		},
		"reverse": func(c call) (starlark.Value, error) { return c.replaceMembers(copyAs("reversed")(c)) },
		"count": func(c call) (starlark.Value, error) {
			var wanted starlark.Value
			if err := c.unpack("value", &wanted); err != nil {
				return nil, err
			}
			count := 0
			for member := range self[*starlark.List](c).Elements() {
				if same, err := c.equal(member, wanted, 0); err != nil {
					return nil, err
				} else if same {
					count++
				}
			}
			return starlark.MakeInt(count), nil
		},
	}
}

func dictMethods() methods { return methods{"copy": copyAs("dict")} }

func setMethods() methods { return methods{"copy": copyAs("set")} }

// copyAs returns a method that gives its receiver to one of Starlark's functions.
func copyAs(name string) function {
	return func(c call) (starlark.Value, error) {
		if err := c.unpack(); err != nil {
			return nil, err
		}
		c.name, c.args = name, starlark.Tuple{c.self}
		return c.universal()
	}
}

// replaceMembers puts the members of a list of the same length into the receiver.
func (c call) replaceMembers(result starlark.Value, err error) (starlark.Value, error) {
	list := self[*starlark.List](c)
	members, _ := result.(*starlark.List)
	for i := 0; err == nil && i < min(list.Len(), members.Len()); i++ {
		err = list.SetIndex(i, members.Index(i))
	}
	return starlark.None, err
}

const fromKeysName = "fromkeys"

// fromKeys is dict.fromkeys, Python's way to drop repeats and keep the order.
func fromKeys(c call) (starlark.Value, error) {
	var iterable starlark.Value
	var value starlark.Value = starlark.None
	if err := c.unpack("iterable", &iterable, "value?", &value); err != nil {
		return nil, err
	}
	keys, err := c.members(iterable)
	d := starlark.NewDict(0)
	for i := 0; i < len(keys) && err == nil; i++ {
		if err = c.spend(1, entrySize); err == nil {
			err = d.SetKey(keys[i], value)
		}
	}
	return d, err
}
