package script

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// This file turns values into text as Python does. Starlark's % and format know no
// widths or precisions, and its repr has no limit.

// text returns str(v).
func (r *Run) text(v starlark.Value) (string, error) {
	switch v := v.(type) {
	case starlark.String:
		return string(v), nil
	case moment:
		return v.iso(" "), nil
	}
	return r.repr(v)
}

func (r *Run) repr(v starlark.Value) (string, error) {
	var out strings.Builder
	err := r.writeValue(&out, v, 0)
	return out.String(), err
}

// brief returns the start of repr(v), for a message.
func (r *Run) brief(v starlark.Value) string {
	if text, ok := v.(starlark.String); ok {
		return fmt.Sprintf("%.60q", string(text))
	}
	text, _ := r.repr(v) // its start will do
	return fmt.Sprintf("%.60s", text)
}

func (r *Run) writeValue(out *strings.Builder, v starlark.Value, depth int) error {
	if err := r.descend(depth); err != nil {
		return err
	}
	var brackets string
	switch v := v.(type) {
	case *starlark.List:
		brackets = "[]"
	case starlark.Tuple:
		brackets = "()"
	case *starlark.Dict, *starlark.Set:
		brackets = "{}"
	default:
		text := v.String()
		if _, isText := v.(starlark.String); isText && !strings.Contains(text, "'") {
			text = "'" + strings.ReplaceAll(text[1:len(text)-1], `\"`, `"`) + "'"
		}
		out.WriteString(text)
		return r.spend(1, len(text))
	}
	members, err := r.members(v)
	out.WriteByte(brackets[0])
	for i := 0; i < len(members) && err == nil; i++ {
		if i > 0 {
			out.WriteString(", ")
		}
		err = r.writeValue(out, members[i], depth+1)
		if d, ok := v.(*starlark.Dict); ok && err == nil {
			value, _, _ := d.Get(members[i]) // it is one of its keys
			out.WriteString(": ")
			err = r.writeValue(out, value, depth+1)
		}
	}
	if brackets == "()" && len(members) == 1 {
		out.WriteByte(',')
	}
	out.WriteByte(brackets[1])
	return err
}

// A spec is one of Python's format specifications: [[fill]align][sign][0][width][,][.precision][verb].
type spec struct {
	fill             string
	align, sign      byte
	width, precision int // precision is -1 if there is none
	grouping         string
	verb             byte
}

// cutNumber returns the number that text begins with, or 0.
func cutNumber(text string) (int, string) {
	rest := strings.TrimLeft(text, "0123456789")
	n, _ := strconv.Atoi(text[:len(text)-len(rest)]) // the largest int if it is too long
	return n, rest
}

func beginsWithOneOf(text, set string) bool {
	return text != "" && strings.IndexByte(set, text[0]) >= 0
}

func parseSpec(text string) (spec, error) {
	s, rest := spec{fill: " ", precision: -1}, text
	if _, size := utf8.DecodeRuneInString(rest); beginsWithOneOf(rest[size:], "<>^=") {
		s.fill, rest = rest[:size], rest[size:]
	}
	if beginsWithOneOf(rest, "<>^=") {
		s.align, rest = rest[0], rest[1:]
	}
	if beginsWithOneOf(rest, "+- ") {
		s.sign, rest = rest[0], rest[1:]
	}
	if beginsWithOneOf(rest, "0") {
		s.fill, s.align = "0", cmp.Or(s.align, '=')
	}
	s.width, rest = cutNumber(rest)
	if beginsWithOneOf(rest, ",_") {
		s.grouping, rest = rest[:1], rest[1:]
	}
	if beginsWithOneOf(rest, ".") {
		s.precision, rest = cutNumber(rest[1:])
	}
	if beginsWithOneOf(rest, "sdfFeEgGxXob%") {
		s.verb, rest = rest[0], rest[1:]
	}
	if rest != "" {
		return s, fmt.Errorf("%.40q is not a format such as 02d, .2f or >10", text)
	}
	return s, nil
}

func (r *Run) pad(text string, s spec) (string, error) {
	missing := max(s.width-utf8.RuneCountInString(text), 0)
	if r.spend(missing, len(s.fill)) != nil || r.spend(1, len(text)) != nil {
		return "", r.exceeded
	}
	before, sign := missing, ""
	switch {
	case s.align == '<':
		before = 0
	case s.align == '^':
		before = missing / 2
	case s.align == '=' && beginsWithOneOf(text, "+-"):
		sign, text = text[:1], text[1:]
	}
	return sign + strings.Repeat(s.fill, before) + text + strings.Repeat(s.fill, missing-before), nil
}

func (r *Run) format(v starlark.Value, s spec) (string, error) {
	if s.verb == 's' || s.verb == 0 && !isExact(v) {
		text, err := r.text(v)
		if err != nil {
			return "", err
		}
		if chars := r.characters(text); s.precision >= 0 {
			text = chars.between(0, min(s.precision, chars.len()))
		}
		s.align = cmp.Or(s.align, '<')
		return r.pad(text, s)
	}
	var n number
	if err := n.Unpack(v); err != nil {
		return "", fmt.Errorf("the format %c: %w", s.verb, err)
	}
	if s.precision > maxPlaces {
		return "", errLongNumber
	}
	text, negative := strings.CutPrefix(formatNumber(n.decimal, s), "-")
	if s.grouping != "" {
		_, rest := cutNumber(text)
		for at := len(text) - len(rest) - 3; at > 0; at -= 3 {
			text = text[:at] + s.grouping + text[at:]
		}
	}
	if negative {
		text = "-" + text
	} else if s.sign == '+' || s.sign == ' ' {
		text = string(s.sign) + text
	}
	return r.pad(text, s)
}

func formatNumber(d decimal, s spec) string {
	places := s.precision
	if places < 0 {
		places = 6
	}
	switch s.verb {
	case 'd', 'x', 'X', 'o', 'b':
		return fmt.Sprintf("%"+string(s.verb), d.truncate().BigInt())
	case 'f', 'F':
		return d.rescale(places).String()
	case '%':
		return decimal{new(big.Int).Mul(d.digits, big.NewInt(100)), d.places}.rescale(places).String() + "%"
	case 0:
		if s.precision < 0 {
			return d.String()
		}
	}
	f, _ := starlark.AsFloat(toFloat(d))
	return strconv.FormatFloat(f, cmp.Or(s.verb, 'g'), places, 64)
}

// formatWith returns format(v, text).
func (r *Run) formatWith(v starlark.Value, text string) (string, error) {
	if m, ok := v.(moment); ok && text != "" {
		return r.strftime(m, text)
	}
	s, err := parseSpec(text)
	if err != nil {
		return "", err
	}
	return r.format(v, s)
}

func formatValue(c call) (starlark.Value, error) {
	var v starlark.Value
	var text string
	if err := c.unpack("value", &v, "format_spec?", &text); err != nil {
		return nil, err
	}
	text, err := c.formatWith(v, text)
	return starlark.String(text), err
}

// formatString is str.format.
func formatString(c call) (starlark.Value, error) {
	var out strings.Builder
	rest, next := asString(c.self), 0
	for {
		brace := strings.IndexAny(rest, "{}")
		if brace < 0 {
			return starlark.String(out.String() + rest), c.spend(1, len(asString(c.self)))
		}
		out.WriteString(rest[:brace])
		rest = rest[brace:]
		if strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}") {
			out.WriteByte(rest[0])
			rest = rest[2:]
			continue
		}
		inner, after, closed := strings.Cut(rest[1:], "}")
		if rest[0] == '}' || !closed {
			return nil, c.errorf("a brace has no partner; write {{ and }} for the characters themselves")
		}
		name, format, _ := strings.Cut(inner, ":")
		name, conversion, _ := strings.Cut(name, "!")
		if name == "" || beginsWithOneOf(name, ".[") {
			name, next = strconv.Itoa(next)+name, next+1
		}
		text, err := c.formatArgument(name, conversion, format)
		if err != nil {
			return nil, err
		}
		out.WriteString(text)
		rest = after
	}
}

func (c call) formatArgument(name, conversion, format string) (string, error) {
	name, path := cutMember(name)
	var v starlark.Value
	if i, err := strconv.Atoi(name); err == nil && 0 <= i && i < len(c.args) {
		v = c.args[i]
	}
	for _, pair := range c.kwargs {
		if asString(pair[0]) == name {
			v = pair[1]
		}
	}
	if v == nil {
		return "", c.errorf("no argument is given for {%.40s}", name)
	}
	v, err := c.memberAt(v, path)
	if err != nil {
		return "", err
	}
	if conversion == "r" {
		text, err := c.repr(v)
		if err != nil {
			return "", err
		}
		v = starlark.String(text)
	}
	return c.formatWith(v, format)
}

// cutMember cuts text before its first dot or bracket.
func cutMember(text string) (name, rest string) {
	if i := strings.IndexAny(text, ".["); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// memberAt follows a path of str.format, such as .day or [name][0].
func (r *Run) memberAt(v starlark.Value, path string) (_ starlark.Value, err error) {
	for path != "" && err == nil {
		var name string
		if path[0] == '.' {
			name, path = cutMember(path[1:])
			v, err = r.attribute(v, name)
			continue
		}
		name, path, _ = strings.Cut(path[1:], "]")
		var key starlark.Value = starlark.String(name)
		if i, err := strconv.Atoi(name); err == nil {
			key = starlark.MakeInt(i)
		}
		v, err = r.index(v, key)
	}
	return v, err
}

// interpolate returns format % operand.
func (r *Run) interpolate(format string, operand starlark.Value) (starlark.Value, error) {
	values, ok := operand.(starlark.Tuple)
	if !ok {
		values = starlark.Tuple{operand}
	}
	var out strings.Builder
	for rest := format; ; {
		text, after, found := strings.Cut(rest, "%")
		out.WriteString(text)
		if !found {
			break
		}
		if strings.HasPrefix(after, "%") {
			out.WriteByte('%')
			rest = after[1:]
			continue
		}
		if key, tail, ok := strings.Cut(after, ")"); strings.HasPrefix(after, "(") && ok {
			v, err := r.index(operand, starlark.String(key[1:]))
			if err != nil {
				return nil, err
			}
			values, after = starlark.Tuple{v}, tail
		}
		if len(values) == 0 {
			return nil, errors.New("the format has more % signs than there are values; write %% for the sign itself")
		}
		var err error
		if text, rest, err = r.convertPercent(values[0], after); err != nil {
			return nil, err
		}
		out.WriteString(text)
		values = values[1:]
	}
	if len(values) > 0 {
		return nil, errors.New("there are more values than the format has % signs")
	}
	return starlark.String(out.String()), r.spend(1, len(format))
}

// convertPercent formats v by the conversion that follows a % sign.
func (r *Run) convertPercent(v starlark.Value, format string) (text, rest string, err error) {
	s := spec{fill: " ", align: '>', precision: -1}
	for rest = format; beginsWithOneOf(rest, "-0+ "); rest = rest[1:] {
		switch {
		case rest[0] == '-':
			s.fill, s.align = " ", '<'
		case rest[0] != '0':
			s.sign = rest[0]
		case s.align != '<':
			s.fill, s.align = "0", '='
		}
	}
	s.width, rest = cutNumber(rest)
	if beginsWithOneOf(rest, ".") {
		s.precision, rest = cutNumber(rest[1:])
	}
	if !beginsWithOneOf(rest, "srdifFeEgGxXo") {
		return "", "", fmt.Errorf("%.12q does not begin with a format such as %%s or %%02d; write %%%% for the sign itself", "%"+format)
	}
	switch s.verb = rest[0]; s.verb {
	case 'i':
		s.verb = 'd'
	case 'r':
		text, err = r.repr(v)
		v, s.verb = starlark.String(text), 's'
	}
	if err == nil {
		text, err = r.format(v, s)
	}
	return text, rest[1:], err
}
