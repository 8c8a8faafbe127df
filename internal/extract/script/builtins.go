package script

import (
	"errors"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// builtins returns the functions that add to or replace those of [starlark.Universe].
func builtins() methods {
	return methods{
		"int": toInt, "float": toDecimal, "Decimal": toDecimal, "abs": absolute, "round": round, "pow": power, "divmod": divmod,
		"str": toString, "repr": represent, "format": formatValue, "print": printValues, "fail": fail,
		"len": length, "sum": sum, "min": extreme(-1), "max": extreme(1), "sorted": sorted,
		"any": quantifier(true), "all": quantifier(false), "map": mapValues, "filter": filter, "next": first,
		"list": copying(slotSize), "tuple": copying(slotSize), "reversed": copying(slotSize), "zip": copying(3 * slotSize),
		"set": copying(entrySize), "dict": copying(entrySize), "enumerate": enumerate,
		"isinstance": isInstance, "getattr": getAttribute, "hasattr": hasAttribute, "attempt": attempt, "Selector": newSelector,
	}
}

// universal calls Starlark's own function of the same name.
func (c call) universal() (starlark.Value, error) {
	builtin, _ := starlark.Universe[c.name].(*starlark.Builtin)
	result, err := builtin.CallInternal(&c.thread, c.args, c.kwargs)
	if err != nil {
		return nil, err
	}
	return c.made(fromFloat(result))
}

// copying returns one of Starlark's functions that copy the members of their arguments.
func copying(size int) function {
	return func(c call) (starlark.Value, error) {
		if err := c.expectMembers(size); err != nil {
			return nil, err
		}
		return c.universal()
	}
}

func enumerate(c call) (starlark.Value, error) {
	var iterable starlark.Value
	start := starlark.MakeInt(0)
	if err := c.unpack("iterable", &iterable, "start?", &start); err != nil {
		return nil, err
	}
	c.args, c.kwargs = starlark.Tuple{iterable, start}, nil
	return copying(4 * slotSize)(c)
}

func length(c call) (starlark.Value, error) {
	if len(c.args) == 1 && len(c.kwargs) == 0 {
		if n := c.length(c.args[0]); n >= 0 {
			return starlark.MakeInt(n), nil
		}
	}
	return c.universal()
}

func toString(c call) (starlark.Value, error) {
	var v starlark.Value = starlark.String("")
	if err := c.unpack("object?", &v); err != nil {
		return nil, err
	}
	text, err := c.text(v)
	return starlark.String(text), err
}

func represent(c call) (starlark.Value, error) {
	var v starlark.Value
	if err := c.unpack("object", &v); err != nil {
		return nil, err
	}
	text, err := c.repr(v)
	return starlark.String(text), err
}

// message joins the arguments of print or fail.
func (c call) message() (string, error) {
	separator := " "
	if err := starlark.UnpackArgs(c.name, nil, c.kwargs, "sep?", &separator); err != nil {
		return "", err
	}
	texts := make([]string, len(c.args))
	for i, arg := range c.args {
		var err error
		if texts[i], err = c.text(arg); err != nil {
			return "", err
		}
	}
	return c.join(texts, separator)
}

func printValues(c call) (starlark.Value, error) {
	message, err := c.message()
	if err == nil {
		c.print(message)
	}
	return starlark.None, err
}

func fail(c call) (starlark.Value, error) {
	message, err := c.message()
	if err != nil {
		return nil, err
	}
	return nil, errors.New(strings.ToValidUTF8(message[:min(len(message), maxPrintSize)], ""))
}

// attempt stands in for try. It cannot catch a limit.
func attempt(c call) (starlark.Value, error) {
	if len(c.args) == 0 {
		return nil, c.errorf("this needs a function, and then its arguments")
	}
	if _, ok := c.args[0].(starlark.Callable); !ok {
		return nil, c.errorf("give the function itself and then its arguments, as in attempt(int, text), or a lambda")
	}
	var fallback starlark.Value = starlark.None
	kwargs := slices.DeleteFunc(slices.Clone(c.kwargs), func(pair starlark.Tuple) bool {
		if asString(pair[0]) == "default" {
			fallback = pair[1]
		}
		return asString(pair[0]) == "default"
	})
	result, err := starlark.Call(&c.thread, c.args[0], c.args[1:], kwargs)
	if err != nil && c.exceeded == nil {
		return fallback, nil
	}
	return result, err
}

func sum(c call) (starlark.Value, error) {
	var iterable starlark.Value
	var total starlark.Value = starlark.MakeInt(0)
	if err := c.unpack("iterable", &iterable, "start?", &total); err != nil {
		return nil, err
	}
	members, err := c.members(iterable)
	for i := 0; i < len(members) && err == nil; i++ {
		total, err = c.binary(syntax.PLUS, total, members[i])
	}
	return total, err
}

// apply returns what function gives for each value. A nil function gives the values.
func (r *Run) apply(function starlark.Callable, values []starlark.Value) ([]starlark.Value, error) {
	if function == nil {
		return values, nil
	}
	results := make([]starlark.Value, len(values))
	err := r.spend(len(values), slotSize)
	for i := 0; i < len(values) && err == nil; i++ {
		if results[i], err = starlark.Call(&r.thread, function, values[i:i+1], nil); err == nil {
			err = r.step()
		}
	}
	return results, err
}

// extreme returns min for -1 and max for 1.
func extreme(sign int) function {
	return func(c call) (starlark.Value, error) {
		var key starlark.Callable
		var fallback starlark.Value
		err := starlark.UnpackArgs(c.name, nil, c.kwargs, "key??", &key, "default?", &fallback)
		members := []starlark.Value(c.args)
		if err == nil && len(members) == 1 {
			members, err = c.members(members[0])
		}
		switch {
		case err != nil:
			return nil, err
		case len(members) == 0 && fallback == nil:
			return nil, c.errorf("the list is empty; add default=None")
		case len(members) == 0:
			return fallback, nil
		}
		keys, err := c.apply(key, members)
		best := 0
		for i := 1; i < len(keys) && err == nil; i++ {
			var order int
			if order, err = c.order(keys[i], keys[best], 0); order*sign > 0 {
				best = i
			}
		}
		return members[best], err
	}
}

func sorted(c call) (starlark.Value, error) {
	var iterable starlark.Value
	var key starlark.Callable
	var reverse bool
	if err := c.unpack("iterable", &iterable, "key??", &key, "reverse?", &reverse); err != nil {
		return nil, err
	}
	members, err := c.members(iterable)
	if err != nil {
		return nil, err
	}
	keys, err := c.apply(key, members)
	places := make([]int, len(members))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) (order int) {
		if reverse {
			a, b = b, a
		}
		if err == nil {
			order, err = c.order(keys[a], keys[b], 0)
		}
		return order
	})
	result := make([]starlark.Value, len(members))
	for i, place := range places {
		result[i] = members[place]
	}
	return starlark.NewList(result), err
}

// quantifier returns any for true and all for false.
func quantifier(decisive starlark.Bool) function {
	return func(c call) (starlark.Value, error) {
		var iterable starlark.Value
		if err := c.unpack("iterable", &iterable); err != nil {
			return nil, err
		}
		members, err := c.members(iterable)
		if slices.ContainsFunc(members, func(v starlark.Value) bool { return v.Truth() == decisive }) {
			return decisive, nil
		}
		return !decisive, err
	}
}

// applied reads the arguments of map and filter, and applies the function.
func (c call) applied() (members, results []starlark.Value, err error) {
	var function starlark.Callable
	var iterable starlark.Value = starlark.None
	if err := c.unpack("function??", &function, "iterable?", &iterable); err != nil {
		return nil, nil, err
	}
	if members, err = c.members(iterable); err == nil {
		results, err = c.apply(function, members)
	}
	return members, results, err
}

func mapValues(c call) (starlark.Value, error) {
	_, results, err := c.applied()
	return starlark.NewList(results), err
}

func filter(c call) (starlark.Value, error) {
	members, results, err := c.applied()
	if err != nil {
		return nil, err
	}
	var kept []starlark.Value
	for i, result := range results {
		if result.Truth() {
			kept = append(kept, members[i])
		}
	}
	return starlark.NewList(kept), nil
}

// first is Python's next, as used on a generator expression, which is a list here.
func first(c call) (starlark.Value, error) {
	var iterable starlark.Iterable
	var fallback starlark.Value
	if err := c.unpack("iterable", &iterable, "default?", &fallback); err != nil {
		return nil, err
	}
	for member := range starlark.Elements(iterable) {
		return member, nil
	}
	if fallback == nil {
		return nil, c.errorf("the list is empty; give a default, as in next(..., None)")
	}
	return fallback, nil
}

func isInstance(c call) (starlark.Value, error) {
	var v, class starlark.Value
	if err := c.unpack("object", &v, "class", &class); err != nil {
		return nil, err
	}
	classes, ok := class.(starlark.Tuple)
	if !ok {
		classes = starlark.Tuple{class}
	}
	for _, class := range classes {
		constructor, ok := class.(starlark.Callable)
		if !ok {
			return nil, c.errorf("give a type such as str, int, float, list or dict, not a %s", typeName(class))
		}
		name := constructor.Name()
		switch name {
		case "str":
			name = "string"
		case "float", "Decimal":
			name = "decimal"
		case "date":
			name = "datetime"
		}
		if name == v.Type() {
			return starlark.True, nil
		}
	}
	return starlark.False, nil
}

func getAttribute(c call) (starlark.Value, error) {
	var v, fallback starlark.Value
	var name string
	if err := c.unpack("object", &v, "name", &name, "default?", &fallback); err != nil {
		return nil, err
	}
	if fallback != nil && !c.hasAttribute(v, name) {
		return fallback, nil
	}
	return c.attribute(v, name)
}

func hasAttribute(c call) (starlark.Value, error) {
	var v starlark.Value
	var name string
	if err := c.unpack("object", &v, "name", &name); err != nil {
		return nil, err
	}
	return starlark.Bool(c.hasAttribute(v, name)), nil
}

func (r *Run) hasAttribute(v starlark.Value, name string) bool {
	if d, ok := v.(*starlark.Dict); ok {
		_, found, _ := d.Get(starlark.String(name))
		return found
	}
	_, err := r.attribute(v, name)
	return err == nil
}
