package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// operators returns the functions that rewrite.go puts in place of syntax.
func operators() starlark.StringDict {
	table := methods{
		attrName: func(c call) (starlark.Value, error) { return c.attribute(c.args[0], asString(c.args[1])) },
		methodName: func(c call) (starlark.Value, error) {
			c.self, c.name, c.args = c.args[0], asString(c.args[1]), c.args[2:]
			return callMethod(c)
		},
		indexName:   func(c call) (starlark.Value, error) { return c.index(c.args[0], c.args[1]) },
		sliceName:   func(c call) (starlark.Value, error) { return c.slice(c.args[0], c.args[1:]) },
		storeName:   func(c call) (starlark.Value, error) { return starlark.None, c.store(c.args[0], c.args[1], c.args[2]) },
		updateName:  update,
		iterateName: func(c call) (starlark.Value, error) { return c.iterable(c.args[0]) },
		madeName:    func(c call) (starlark.Value, error) { return c.made(c.args[0]) },
		memberName:  func(c call) (starlark.Value, error) { return c.args[0], c.spend(1, valueSize) },
		spreadName: func(c call) (starlark.Value, error) {
			err := c.expectMembers(slotSize)
			return c.args[0], err
		},
	}
	for _, op := range []syntax.Token{syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE, syntax.IN, syntax.NOT_IN} {
		table[operatorName(op)] = func(c call) (starlark.Value, error) {
			holds, err := c.test(op, c.args[0], c.args[1])
			return starlark.Bool(holds), err
		}
	}
	for op, assignment := range map[syntax.Token]syntax.Token{
		syntax.PLUS: syntax.PLUS_EQ, syntax.MINUS: syntax.MINUS_EQ, syntax.STAR: syntax.STAR_EQ, syntax.SLASH: syntax.SLASH_EQ,
		syntax.SLASHSLASH: syntax.SLASHSLASH_EQ, syntax.PERCENT: syntax.PERCENT_EQ, syntax.AMP: syntax.AMP_EQ, syntax.PIPE: syntax.PIPE_EQ,
		syntax.CIRCUMFLEX: syntax.CIRCUMFLEX_EQ, syntax.LTLT: syntax.LTLT_EQ, syntax.GTGT: syntax.GTGT_EQ,
	} {
		table[operatorName(op)] = func(c call) (starlark.Value, error) { return c.binary(op, c.args[0], c.args[1]) }
		table[operatorName(assignment)] = func(c call) (starlark.Value, error) { return c.inPlace(op, c.args[0], c.args[1]) }
	}
	return table.values()
}

func asString(v starlark.Value) string {
	text, _ := v.(starlark.String)
	return string(text)
}

// binary returns x op y for an operator that makes a value.
func (r *Run) binary(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	if text, ok := x.(starlark.String); ok {
		if other, ok := y.(starlark.String); ok && op == syntax.PLUS {
			return r.concatenate(string(text), string(other))
		}
		if op == syntax.PERCENT {
			return r.interpolate(string(text), y)
		}
	}
	x, y = boolAsInt(x), boolAsInt(y)
	_, xIsInt := x.(starlark.Int)
	_, yIsInt := y.(starlark.Int)
	var result starlark.Value
	var err error
	switch {
	case isExact(x) && isExact(y) && (!xIsInt || !yIsInt || op == syntax.SLASH):
		result, err = asDecimal(x).binary(op, asDecimal(y))
	case op == syntax.STAR && xIsInt != yIsInt:
		result, err = r.repeat(x, y)
	default:
		result, err = starlark.Binary(op, x, y)
	}
	if err != nil {
		return nil, explainOperands(err, x, y)
	}
	return r.made(fromFloat(result))
}

// explainOperands adds the usual cause of an operator's failure.
func explainOperands(err error, x, y starlark.Value) error {
	_, xIsText := x.(starlark.String)
	_, yIsText := y.(starlark.String)
	switch {
	case x == starlark.None || y == starlark.None:
		return fmt.Errorf("%w; a value is missing, so test for None or write (x or 0)", err)
	case xIsText && isExact(y), yIsText && isExact(x):
		return fmt.Errorf("%w; convert one side with int(), float() or str()", err)
	}
	return err
}

func boolAsInt(v starlark.Value) starlark.Value {
	switch v, isBool := v.(starlark.Bool); {
	case isBool && bool(v):
		return starlark.MakeInt(1)
	case isBool:
		return starlark.MakeInt(0)
	}
	return v
}

// repeat is x * y where only one is an int.
func (r *Run) repeat(x, y starlark.Value) (starlark.Value, error) {
	repeated, times := x, y
	if _, ok := x.(starlark.Int); ok {
		repeated, times = y, x
	}
	size := slotSize
	if _, isText := repeated.(starlark.String); isText {
		size = 1
	}
	before := r.memory
	count, _ := starlark.AsInt32(times) // Binary refuses a larger one
	if err := r.spend(count, starlark.Len(repeated)*size); err != nil {
		return nil, err
	}
	r.memory = before // the caller counts the result
	return starlark.Binary(syntax.STAR, x, y)
}

// concatenate joins two strings. A long one is kept with room to grow, so that a loop
// of s += t takes time and memory in proportion to its result.
func (r *Run) concatenate(x, y string) (starlark.Value, error) {
	const long, kept = 256, 4
	if len(x) < long {
		return r.made(starlark.String(x + y))
	}
	i := slices.IndexFunc(r.builders, func(b *strings.Builder) bool { return b.String() == x })
	if i < 0 {
		if err := r.spend(1, len(x)); err != nil {
			return nil, err
		}
		r.builders = slices.Insert(r.builders[:min(len(r.builders), kept-1)], 0, new(strings.Builder))
		r.builders[0].WriteString(x)
		i = 0
	}
	if err := r.spend(2, len(y)); err != nil {
		return nil, err
	}
	r.builders[i].WriteString(y)
	return starlark.String(r.builders[i].String()), nil
}

// inPlace is x op= y, which changes a list, a dict or a set itself.
func (r *Run) inPlace(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	c := call{Run: r, self: x, args: starlark.Tuple{y}}
	switch x.(type) {
	case *starlark.List:
		if op == syntax.PLUS {
			c.name = "extend"
		}
	case *starlark.Dict, *starlark.Set:
		if op == syntax.PIPE {
			c.name = "update"
		}
	}
	if c.name == "" {
		return r.binary(op, x, y)
	}
	_, err := c.native()
	return x, err
}

// update is x[i] op= y. Its arguments are x, i, y and the operator's function.
func update(c call) (starlark.Value, error) {
	container, key := c.args[0], c.args[1]
	if _, ok := container.(state); ok {
		return nil, errors.New("pages run at the same time, so this could lose another page's change; count with page.state.add(key, n)")
	}
	old, err := c.index(container, key)
	if err != nil {
		return nil, err
	}
	value, err := starlark.Call(&c.thread, c.args[3], starlark.Tuple{old, c.args[2]}, nil)
	if err != nil {
		return nil, err
	}
	return starlark.None, c.store(container, key, value)
}

// iterable returns v, or for a string its characters.
func (r *Run) iterable(v starlark.Value) (starlark.Value, error) {
	text, ok := v.(starlark.String)
	if !ok {
		return v, nil
	}
	if err := r.spend(len(text), 2*slotSize); err != nil {
		return nil, err
	}
	return stringList(strings.Split(string(text), "")), nil
}

// members returns a copy of what a loop over v would give.
func (r *Run) members(v starlark.Value) ([]starlark.Value, error) {
	v, err := r.iterable(v)
	if err != nil {
		return nil, err
	}
	iterable, ok := v.(starlark.Iterable)
	if !ok {
		return nil, fmt.Errorf("a list is needed here, not a %s", typeName(v))
	}
	if err := r.spend(starlark.Len(v), slotSize); err != nil {
		return nil, err
	}
	return slices.Collect(starlark.Elements(iterable)), nil
}
