package script

import (
	"errors"
	"strings"
	"unicode"

	"go.starlark.net/starlark"
)

// stringMethods are those that Starlark lacks, that count in bytes there, or whose result
// could be far larger than their arguments.
func stringMethods() methods {
	return methods{
		"find": finder(strings.Index, false), "rfind": finder(strings.LastIndex, false),
		"index": finder(strings.Index, true), "rindex": finder(strings.LastIndex, true),
		"count": func(c call) (starlark.Value, error) {
			part, sub, _, err := c.searchArguments()
			return starlark.MakeInt(strings.Count(part, sub)), err
		},
		"join": joinStrings, "replace": replaceInString, "format": formatString,
		"split": splitString, "rsplit": splitString, "splitlines": splitLines,
		"ljust": padder('<'), "rjust": padder('>'), "center": padder('^'), "zfill": padder('='),
		"casefold": alias("lower"), "isdecimal": alias("isdigit"),
		"isnumeric": func(c call) (starlark.Value, error) {
			text := asString(c.self)
			return starlark.Bool(text != "" && strings.TrimFunc(text, unicode.IsNumber) == ""), c.unpack()
		},
		// There are no bytes, so a string is its own encoding.
		"encode": func(c call) (starlark.Value, error) { return c.self, nil },
		"decode": func(c call) (starlark.Value, error) { return c.self, nil },
	}
}

func alias(name string) function {
	return func(c call) (starlark.Value, error) {
		c.name = name
		return c.native()
	}
}

// searchArguments reads sub, start and end, and returns the part to search and its offset.
func (c call) searchArguments() (part, sub string, offset int, err error) {
	var from, to starlark.Value
	if err := c.unpack("sub", &sub, "start?", &from, "end?", &to); err != nil {
		return "", "", 0, err
	}
	chars := c.characters(asString(c.self))
	n := chars.len()
	start, startErr := bound(from, 0, n, 0, n)
	end, endErr := bound(to, n, n, 0, n)
	return chars.between(start, end), sub, chars.offset(start), errors.Join(startErr, endErr)
}

func finder(find func(text, sub string) int, mustFind bool) function {
	return func(c call) (starlark.Value, error) {
		part, sub, offset, err := c.searchArguments()
		found := find(part, sub)
		switch {
		case err != nil:
			return nil, err
		case found >= 0:
			return starlark.MakeInt(c.characters(asString(c.self)).indexAt(offset + found)), nil
		case mustFind:
			return nil, c.errorf("the string has no %.40q", sub)
		}
		return starlark.MakeInt(-1), nil
	}
}

func (r *Run) join(texts []string, separator string) (string, error) {
	for _, text := range texts {
		if err := r.spend(1, len(text)+len(separator)); err != nil {
			return "", err
		}
	}
	return strings.Join(texts, separator), nil
}

func joinStrings(c call) (starlark.Value, error) {
	var iterable starlark.Value
	if err := c.unpack("iterable", &iterable); err != nil {
		return nil, err
	}
	members, err := c.members(iterable)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(members))
	for i, member := range members {
		text, ok := member.(starlark.String)
		if !ok {
			return nil, c.errorf("member %d of the list: %w", i, wrongType(member, "string"))
		}
		texts[i] = string(text)
	}
	joined, err := c.join(texts, asString(c.self))
	return starlark.String(joined), err
}

func replaceInString(c call) (starlark.Value, error) {
	var old, replacement string
	count := -1
	if err := c.unpack("old", &old, "new", &replacement, "count?", &count); err != nil {
		return nil, err
	}
	text := asString(c.self)
	found := strings.Count(text, old)
	if count >= 0 {
		found = min(found, count)
	}
	if found == 0 {
		return c.self, nil
	}
	if c.spend(found, len(replacement)) != nil || c.spend(1, len(text)) != nil {
		return nil, c.exceeded
	}
	return starlark.String(strings.Replace(text, old, replacement, count)), nil
}

func splitString(c call) (starlark.Value, error) {
	var separator starlark.Value = starlark.None
	count := -1
	if err := c.unpack("sep?", &separator, "maxsplit?", &count); err != nil {
		return nil, err
	}
	if text := asString(separator); text != "" {
		if err := c.spend(strings.Count(asString(c.self), text), slotSize); err != nil {
			return nil, err
		}
	}
	c.args, c.kwargs = starlark.Tuple{separator, starlark.MakeInt(count)}, nil
	return c.native()
}

func splitLines(c call) (starlark.Value, error) {
	var keepEnds bool
	if err := c.unpack("keepends?", &keepEnds); err != nil {
		return nil, err
	}
	if err := c.spend(strings.Count(asString(c.self), "\n"), slotSize); err != nil {
		return nil, err
	}
	var lines []string
	for line := range strings.Lines(asString(c.self)) {
		if !keepEnds {
			line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		}
		lines = append(lines, line)
	}
	return c.madeStrings(lines)
}

func padder(align byte) function {
	return func(c call) (starlark.Value, error) {
		s := spec{align: align, fill: " "}
		if align == '=' {
			s.fill = "0"
		}
		if err := c.unpack("width", &s.width, "fillchar?", &s.fill); err != nil {
			return nil, err
		}
		padded, err := c.pad(asString(c.self), s)
		return starlark.String(padded), err
	}
}
