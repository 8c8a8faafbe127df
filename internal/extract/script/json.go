package script

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/selector"
)

// jsonModule has Python's names, and Starlark's for the same functions.
func jsonModule() *module {
	return &module{name: "json", members: methods{
		"loads": loadJSON, "decode": loadJSON,
		"dumps":  func(c call) (starlark.Value, error) { return dumpJSON(c, ", ", ": ") },
		"encode": func(c call) (starlark.Value, error) { return dumpJSON(c, ",", ":") },
	}.values()}
}

func loadJSON(c call) (starlark.Value, error) {
	var text string
	var fallback starlark.Value
	if err := c.unpack("text", &text, "default?", &fallback); err != nil {
		return nil, err
	}
	parsed := selector.ParseJSON(text)
	if parsed.Err() != nil && fallback != nil {
		return fallback, nil
	}
	return c.fromJSON(parsed)
}

func dumpJSON(c call, comma, colon string) (starlark.Value, error) {
	e := encoder{Run: c.Run, comma: comma, colon: colon}
	var value starlark.Value
	var separators starlark.Indexable
	var ascii bool // accepted for habit's sake: both spellings are the same JSON
	err := c.unpack("value", &value, "indent??", &e.indent, "separators??", &separators, "sort_keys?", &e.sorts, "ensure_ascii?", &ascii)
	if err != nil {
		return nil, err
	}
	e.indent = min(e.indent, 16)
	if separators != nil && separators.Len() == 2 {
		e.comma, e.colon = asString(separators.Index(0)), asString(separators.Index(1))
	} else if e.indent > 0 {
		e.comma = ","
	}
	err = e.value(value, 0)
	return starlark.String(e.out), err
}

// An encoder writes JSON, and counts its memory as it goes.
type encoder struct {
	*Run
	out          []byte
	comma, colon string
	indent       int
	sorts        bool
}

func (e *encoder) value(v starlark.Value, depth int) (err error) {
	if err := e.descend(depth); err != nil {
		return err
	}
	switch v := v.(type) {
	case *starlark.Dict:
		return e.dict(v, depth)
	case *starlark.List, starlark.Tuple, *starlark.Set:
		members, err := e.members(v)
		if err != nil {
			return err
		}
		return e.sequence("[]", len(members), depth, func(i int) error { return e.value(members[i], depth+1) })
	}
	data, err := e.toData(v, depth)
	if err == nil {
		e.out, err = plainjson.Append(e.out, data)
	}
	return err
}

func (e *encoder) dict(d *starlark.Dict, depth int) error {
	entries := d.Items()
	if e.sorts {
		slices.SortStableFunc(entries, func(a, b starlark.Tuple) int { return cmp.Compare(asString(a[0]), asString(b[0])) })
	}
	return e.sequence("{}", len(entries), depth, func(i int) error {
		name, err := e.keyText(entries[i][0])
		if err != nil {
			return err
		}
		e.out, _ = plainjson.Append(e.out, name) // any string can be encoded
		e.out = append(e.out, e.colon...)
		return e.value(entries[i][1], depth+1)
	})
}

func (e *encoder) sequence(brackets string, count, depth int, member func(i int) error) error {
	if err := e.spend(count+1, slotSize+len(e.comma)+len(e.colon)+max(e.indent, 0)*(depth+1)); err != nil {
		return err
	}
	e.out = append(e.out, brackets[0])
	for i := range count {
		if i > 0 {
			e.out = append(e.out, e.comma...)
		}
		e.newLine(depth + 1)
		if err := member(i); err != nil {
			return err
		}
	}
	if count > 0 {
		e.newLine(depth)
	}
	e.out = append(e.out, brackets[1])
	return nil
}

func (e *encoder) newLine(depth int) {
	if e.indent > 0 {
		e.out = append(e.out, "\n"+strings.Repeat(" ", e.indent*depth)...)
	}
}
