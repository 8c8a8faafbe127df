package script

import (
	"cmp"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark compares only values of one type, so a decimal would differ from every int.

// test returns x op y for a comparison, in and not in.
func (r *Run) test(op syntax.Token, x, y starlark.Value) (bool, error) {
	switch op {
	case syntax.EQL, syntax.NEQ:
		same, err := r.equal(x, y, 0)
		return same == (op == syntax.EQL), err
	case syntax.IN, syntax.NOT_IN:
		has, err := r.contains(y, x)
		return has == (op == syntax.IN), err
	}
	order, err := r.order(x, y, 0)
	return ordered(op, order), err
}

func ordered(op syntax.Token, order int) bool {
	switch op {
	case syntax.LT:
		return order < 0
	case syntax.LE:
		return order <= 0
	case syntax.GT:
		return order > 0
	}
	return order >= 0
}

// compareNumbers reports false unless both are numbers.
func compareNumbers(x, y starlark.Value) (int, bool) {
	if a, ok := x.(starlark.Int); ok {
		if b, ok := y.(starlark.Int); ok {
			order, _ := a.Cmp(b, 1) // ints always compare
			return order, true
		}
	}
	if isExact(x) && isExact(y) {
		return asDecimal(x).compare(asDecimal(y)), true
	}
	a, aOK := starlark.AsFloat(toFloat(x)) // one may be infinite
	b, bOK := starlark.AsFloat(toFloat(y))
	return cmp.Compare(a, b), aOK && bOK
}

// sequences returns two lists or two tuples as such.
func sequences(x, y starlark.Value) (a, b starlark.Indexable, ok bool) {
	switch x := x.(type) {
	case *starlark.List:
		b, ok := y.(*starlark.List)
		return x, b, ok
	case starlark.Tuple:
		b, ok := y.(starlark.Tuple)
		return x, b, ok
	}
	return nil, nil, false
}

func (r *Run) equal(x, y starlark.Value, depth int) (bool, error) {
	if a, ok := x.(starlark.String); ok {
		b, ok := y.(starlark.String)
		return ok && a == b, r.step()
	}
	if err := r.descend(depth); err != nil {
		return false, err
	}
	if order, ok := compareNumbers(x, y); ok {
		return order == 0, nil
	}
	if a, b, ok := sequences(x, y); ok {
		for i := 0; i < a.Len() && a.Len() == b.Len(); i++ {
			if same, err := r.equal(a.Index(i), b.Index(i), depth+1); !same || err != nil {
				return false, err
			}
		}
		return a.Len() == b.Len(), nil
	}
	a, xIsDict := x.(*starlark.Dict)
	b, yIsDict := y.(*starlark.Dict)
	if !xIsDict || !yIsDict || a.Len() != b.Len() {
		return starlark.Equal(x, y)
	}
	for key, value := range a.Entries() {
		other, found, _ := b.Get(key) // it is a key already
		if !found {
			return false, nil
		}
		if same, err := r.equal(value, other, depth+1); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

// descend counts a step into a nested value.
func (r *Run) descend(depth int) error {
	if depth > maxValueDepth {
		return errDeepValue
	}
	return r.step()
}

// order returns -1, 0 or 1.
func (r *Run) order(x, y starlark.Value, depth int) (int, error) {
	if err := r.descend(depth); err != nil {
		return 0, err
	}
	if order, ok := compareNumbers(boolAsInt(x), boolAsInt(y)); ok {
		return order, nil
	}
	if a, b, ok := sequences(x, y); ok {
		for i := range min(a.Len(), b.Len()) {
			if same, err := r.equal(a.Index(i), b.Index(i), depth+1); err != nil {
				return 0, err
			} else if !same {
				return r.order(a.Index(i), b.Index(i), depth+1)
			}
		}
		return cmp.Compare(a.Len(), b.Len()), nil
	}
	switch a := x.(type) {
	case starlark.String:
		if b, ok := y.(starlark.String); ok {
			return cmp.Compare(a, b), nil
		}
	case starlark.TotallyOrdered:
		if x.Type() == y.Type() {
			return a.Cmp(y, 1)
		}
	}
	return 0, explainOperands(fmt.Errorf("a %s and a %s have no order", typeName(x), typeName(y)), x, y)
}

func (r *Run) contains(container, member starlark.Value) (bool, error) {
	switch container := container.(type) {
	case *starlark.List, starlark.Tuple:
		list, _ := container.(starlark.Indexable)
		for i := range list.Len() {
			if same, err := r.equal(list.Index(i), member, 0); same || err != nil {
				return same, err
			}
		}
		return false, nil
	case state:
		_, found, err := container.Get(member)
		return found, err
	}
	found, err := starlark.Binary(syntax.IN, member, container)
	if err != nil {
		return false, explainOperands(err, member, container)
	}
	return bool(found.Truth()), nil
}
