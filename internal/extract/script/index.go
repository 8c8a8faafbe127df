package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// characters indexes a string by character, as Python does. Starlark indexes by byte,
// which would cut "£5" in the middle of its first character.
type characters struct {
	text string
	// starts has the offset of each character and of the end, or is nil for ASCII.
	starts []int
}

// characters keeps the index of the last long string, and extends it for one that begins
// with that. So a loop that reads or builds a string piece by piece takes linear time.
func (r *Run) characters(text string) characters {
	const long = 64
	if len(text) < long {
		return characters{}.extendedTo(text)
	}
	if !strings.HasPrefix(text, r.chars.text) {
		r.chars = characters{}
	}
	r.chars = r.chars.extendedTo(text)
	return r.chars
}

// extendedTo takes a text that begins with c's.
func (c characters) extendedTo(text string) characters {
	from := len(c.text)
	if c.starts == nil && utf8.RuneCountInString(text[from:]) == len(text)-from {
		return characters{text: text}
	}
	if c.starts == nil {
		from = 0
	}
	starts := c.starts[:max(len(c.starts)-1, 0)]
	for offset := range text[from:] {
		starts = append(starts, from+offset)
	}
	return characters{text, append(starts, len(text))}
}

func (c characters) len() int {
	if c.starts == nil {
		return len(c.text)
	}
	return len(c.starts) - 1
}

func (c characters) offset(index int) int {
	if c.starts == nil {
		return index
	}
	return c.starts[index]
}

func (c characters) indexAt(offset int) int {
	if c.starts == nil || offset < 0 {
		return offset
	}
	index, _ := slices.BinarySearch(c.starts, offset)
	return index
}

func (c characters) between(start, end int) string {
	return c.text[c.offset(start):c.offset(max(start, end))]
}

// length returns len(v), or -1.
func (r *Run) length(v starlark.Value) int {
	if text, ok := v.(starlark.String); ok {
		return r.characters(string(text)).len()
	}
	return starlark.Len(v)
}

// index returns x[key].
func (r *Run) index(x, key starlark.Value) (starlark.Value, error) {
	switch x := x.(type) {
	case starlark.Mapping:
		value, found, err := x.Get(key)
		if err == nil && !found {
			err = fmt.Errorf("the %s has no key %s; .get(key) gives None for a key that may be missing", typeName(x), r.brief(key))
		}
		return value, err
	case starlark.String:
		chars := r.characters(string(x))
		i, err := position(x, key, chars.len())
		if err != nil {
			return nil, err
		}
		return starlark.String(chars.between(i, i+1)), nil
	case starlark.Indexable:
		i, err := position(x, key, x.Len())
		if err != nil {
			return nil, err
		}
		return x.Index(i), nil
	case starlark.NoneType:
		return nil, errors.New("None cannot be indexed; something before it found nothing, so test for None first") //nolint:staticcheck // None is a name
	}
	return nil, fmt.Errorf("a %s cannot be indexed", typeName(x))
}

func position(x, key starlark.Value, length int) (int, error) {
	i, err := starlark.AsInt32(key)
	switch {
	case err != nil:
		return 0, fmt.Errorf("the index of a %s: %w", typeName(x), err)
	case i < -length || i >= length:
		return 0, fmt.Errorf("index %d is out of range for a %s of length %d", i, typeName(x), length)
	case i < 0:
		return i + length, nil
	}
	return i, nil
}

// store is x[key] = value.
func (r *Run) store(x, key, value starlark.Value) error {
	switch x := x.(type) {
	case starlark.HasSetKey:
		before := starlark.Len(x)
		if err := x.SetKey(key, value); err != nil {
			return err
		}
		return r.spend(starlark.Len(x)-before, entrySize)
	case starlark.HasSetIndex:
		i, err := position(x, key, x.Len())
		if err != nil {
			return err
		}
		return x.SetIndex(i, value)
	}
	return fmt.Errorf("a %s cannot be changed", typeName(x))
}

// bound reads one end of a slice, which may be None, and keeps it from low to high.
func bound(v starlark.Value, fallback, length, low, high int) (int, error) {
	if v == nil || v == starlark.None {
		return fallback, nil
	}
	var i int
	if err := starlark.AsInt(v, &i); err != nil {
		return 0, fmt.Errorf("the bound of a slice: %w", err)
	}
	if i < 0 {
		i += length
	}
	return min(max(i, low), high), nil
}

// slice returns x[start:end:step].
func (r *Run) slice(x starlark.Value, parts starlark.Tuple) (starlark.Value, error) {
	sliceable, ok := x.(starlark.Sliceable)
	if !ok {
		return nil, fmt.Errorf("a %s cannot be sliced", typeName(x))
	}
	length, step := r.length(x), 1
	if parts[2] != starlark.None {
		step, _ = starlark.AsInt32(parts[2]) // 0 if it is not one
	}
	first, last := 0, length
	if step < 0 {
		first, last = length-1, -1
	} else if step == 0 {
		return nil, errors.New("the step of a slice must be a whole number other than 0")
	}
	start, startErr := bound(parts[0], first, length, min(first, last), max(first, last))
	end, endErr := bound(parts[1], last, length, min(first, last), max(first, last))
	if err := errors.Join(startErr, endErr); err != nil {
		return nil, err
	}
	if step > 0 != (start < end) {
		end = start
	}
	text, isText := x.(starlark.String)
	if !isText {
		return r.made(sliceable.Slice(start, end, step))
	}
	chars := r.characters(string(text))
	if step == 1 {
		return starlark.String(chars.between(start, end)), nil
	}
	var picked []byte
	for i := start; step > 0 && i < end || step < 0 && i > end; i += step {
		picked = append(picked, chars.between(i, i+1)...)
	}
	return r.made(starlark.String(picked))
}
