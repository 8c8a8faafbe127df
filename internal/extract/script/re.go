package script

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
)

func reModule() *module {
	table := methods{
		"compile": func(c call) (starlark.Value, error) {
			var source starlark.Value
			var flags int
			if err := c.unpack("pattern", &source, "flags?", &flags); err != nil {
				return nil, err
			}
			return patternOf(source, flags)
		},
		"escape": stringFunction(regexp.QuoteMeta),
	}
	for name, method := range patternMethods() {
		flagsAt := map[string]int{"sub": 4, "split": 3}[name]
		table[name] = withPattern(method, max(flagsAt, 2))
	}
	m := &module{name: "re", members: table.values()}
	for names, flag := range map[string]int{
		"I IGNORECASE": ignoreCase, "M MULTILINE": multiline, "S DOTALL": dotAll, "U UNICODE": unicodeSet, "X VERBOSE": verbose, "A ASCII": asciiOnly,
	} {
		for name := range strings.FieldsSeq(names) {
			m.members[name] = starlark.MakeInt(flag)
		}
	}
	return m
}

// stringFunction returns f as a function of the library.
func stringFunction(f func(string) string) function {
	return func(c call) (starlark.Value, error) {
		var text string
		if err := c.unpack("string", &text); err != nil {
			return nil, err
		}
		return c.made(starlark.String(f(text)))
	}
}

func patternOf(v starlark.Value, flags int) (*pattern, error) {
	switch v := v.(type) {
	case *pattern:
		return v, nil
	case starlark.String:
		return compilePattern(string(v), flags)
	}
	return nil, wrongType(v, "a pattern")
}

// withPattern makes a pattern's method a function that takes the pattern first, and its
// flags by name or at an index.
func withPattern(method function, flagsAt int) function {
	return func(c call) (_ starlark.Value, err error) {
		if len(c.args) == 0 {
			return nil, c.errorf("this needs a pattern first")
		}
		var given starlark.Value = starlark.MakeInt(0)
		if len(c.args) == flagsAt+1 {
			given, c.args = c.args[flagsAt], c.args[:flagsAt]
		}
		if i := slices.IndexFunc(c.kwargs, func(pair starlark.Tuple) bool { return asString(pair[0]) == "flags" }); i >= 0 {
			given, c.kwargs = c.kwargs[i][1], slices.Concat(c.kwargs[:i], c.kwargs[i+1:])
		}
		flags, err := starlark.AsInt32(given)
		if err != nil {
			return nil, c.errorf("flags: %w", err)
		}
		if c.self, err = patternOf(c.args[0], flags); err != nil {
			return nil, err
		}
		c.args = c.args[1:]
		return method(c)
	}
}

func patternMethods() methods {
	return methods{
		"search":    firstMatch(func(p *pattern) (engine, error) { return p.anywhere, nil }),
		"match":     firstMatch(func(p *pattern) (engine, error) { return p.atStart() }),
		"fullmatch": firstMatch(func(p *pattern) (engine, error) { return p.whole() }),
		"finditer":  everyMatch(func(m *match) starlark.Value { return m }),
		"findall": everyMatch(func(m *match) starlark.Value {
			if groups := m.groups(starlark.String("")); len(groups) > 1 {
				return groups
			}
			return m.group(len(m.names)-1, starlark.String(""))
		}),
		"sub": substitute, "split": splitByPattern,
	}
}

func firstMatch(form func(*pattern) (engine, error)) function {
	return func(c call) (starlark.Value, error) {
		var text string
		if err := c.unpack("string", &text); err != nil {
			return nil, err
		}
		p := self[*pattern](c)
		re, err := form(p)
		if err != nil {
			return nil, err
		}
		found, err := p.find(c.Run, re, text, 1)
		if found == nil {
			return starlark.None, err
		}
		return &match{names: p.anywhere.names(), text: text, offsets: found[0]}, err
	}
}

// matches returns up to count matches, or all for 0.
func (p *pattern) matches(r *Run, text string, count int) ([]*match, error) {
	if count == 0 {
		count = -1
	}
	found, err := p.find(r, p.anywhere, text, count)
	if err != nil {
		return nil, err
	}
	matches := make([]*match, len(found))
	for i, offsets := range found {
		matches[i] = &match{names: p.anywhere.names(), text: text, offsets: offsets}
	}
	return matches, nil
}

func everyMatch(result func(*match) starlark.Value) function {
	return func(c call) (starlark.Value, error) {
		var text string
		if err := c.unpack("string", &text); err != nil {
			return nil, err
		}
		matches, err := self[*pattern](c).matches(c.Run, text, 0)
		results := make([]starlark.Value, len(matches))
		for i, m := range matches {
			results[i] = result(m)
		}
		return starlark.NewList(results), err
	}
}

func splitByPattern(c call) (starlark.Value, error) {
	var text string
	var count int
	if err := c.unpack("string", &text, "maxsplit?", &count); err != nil {
		return nil, err
	}
	matches, err := self[*pattern](c).matches(c.Run, text, count)
	var parts []starlark.Value
	done := 0
	for _, m := range matches {
		parts = append(append(parts, starlark.String(text[done:m.offsets[0]])), m.groups(starlark.None)...)
		done = m.offsets[1]
	}
	return starlark.NewList(append(parts, starlark.String(text[done:]))), err
}

func substitute(c call) (starlark.Value, error) {
	var replacement starlark.Value
	var text string
	var count int
	if err := c.unpack("repl", &replacement, "string", &text, "count?", &count); err != nil {
		return nil, err
	}
	matches, err := self[*pattern](c).matches(c.Run, text, count)
	if err != nil {
		return nil, err
	}
	var parts []string
	done := 0
	for _, m := range matches {
		expanded, err := m.expand(c.Run, replacement)
		if err != nil {
			return nil, err
		}
		parts, done = append(parts, text[done:m.offsets[0]], expanded), m.offsets[1]
	}
	joined, err := c.join(append(parts, text[done:]), "")
	return starlark.String(joined), err
}

// A match is one of a pattern in a text.
type match struct {
	opaque
	names   []string // of the groups, beginning with the whole match
	text    string
	offsets []int
}

func (m *match) String() string { return fmt.Sprintf("<match %.40q>", asString(m.group(0, nil))) }

func (m *match) Type() string { return "match" }

func (m *match) group(i int, unmatched starlark.Value) starlark.Value {
	if m.offsets[2*i] < 0 {
		return unmatched
	}
	return starlark.String(m.text[m.offsets[2*i]:m.offsets[2*i+1]])
}

func (m *match) groups(unmatched starlark.Value) starlark.Tuple {
	groups := make(starlark.Tuple, len(m.names)-1)
	for i := range groups {
		groups[i] = m.group(i+1, unmatched)
	}
	return groups
}

// number returns that of a group, given its number or its name.
func (m *match) number(key starlark.Value) (int, error) {
	i, err := starlark.AsInt32(key)
	if err != nil {
		i = slices.IndexFunc(m.names, func(name string) bool { return name != "" && name == asString(key) })
	}
	if i < 0 || i >= len(m.names) {
		return 0, fmt.Errorf("the pattern has no group %.40s", key)
	}
	return i, nil
}

// Get is m[key].
func (m *match) Get(key starlark.Value) (starlark.Value, bool, error) {
	i, err := m.number(key)
	return m.group(i, starlark.None), err == nil, err
}

// expand returns what replaces m: the result of a function, or a template with \1 and \g<name>.
func (m *match) expand(r *Run, replacement starlark.Value) (string, error) {
	template, isText := replacement.(starlark.String)
	if !isText {
		result, err := starlark.Call(&r.thread, replacement, starlark.Tuple{m}, nil)
		if _, ok := result.(starlark.String); err == nil && !ok {
			err = fmt.Errorf("the result of a replacement: %w", wrongType(result, "string"))
		}
		return asString(result), err
	}
	var parts []string
	for rest := string(template); ; {
		text, after, _ := strings.Cut(rest, `\`)
		if after == "" {
			return r.join(append(parts, rest), "")
		}
		var key starlark.Value
		name, tail, closed := strings.Cut(after, ">")
		switch number, digitsTail := cutNumber(after); {
		case digitsTail != after:
			key, rest = starlark.MakeInt(number), digitsTail
		case strings.HasPrefix(after, "g<") && closed:
			key, rest = starlark.String(name[2:]), tail
			if number, err := strconv.Atoi(name[2:]); err == nil {
				key = starlark.MakeInt(number)
			}
		case beginsWithOneOf(after, `nrt\`):
			text, rest = text+map[byte]string{'n': "\n", 'r': "\r", 't': "\t", '\\': `\`}[after[0]], after[1:]
		default:
			text, rest = text+`\`, after
		}
		parts = append(parts, text)
		if key != nil {
			group, _, err := m.Get(key)
			if err != nil {
				return "", err
			}
			parts = append(parts, asString(group))
		}
	}
}

func matchMethods() methods {
	return methods{
		"group": func(c call) (starlark.Value, error) {
			m := self[*match](c)
			groups := make(starlark.Tuple, max(len(c.args), 1))
			groups[0] = m.group(0, nil)
			for i, key := range c.args {
				var err error
				if groups[i], _, err = m.Get(key); err != nil {
					return nil, err
				}
			}
			if len(groups) == 1 {
				return groups[0], nil
			}
			return c.made(groups)
		},
		"groups": func(c call) (starlark.Value, error) {
			var unmatched starlark.Value = starlark.None
			if err := c.unpack("default?", &unmatched); err != nil {
				return nil, err
			}
			return c.made(self[*match](c).groups(unmatched))
		},
		"groupdict": func(c call) (starlark.Value, error) {
			var unmatched starlark.Value = starlark.None
			if err := c.unpack("default?", &unmatched); err != nil {
				return nil, err
			}
			m, named := self[*match](c), starlark.NewDict(0)
			for i, name := range m.names {
				if name != "" {
					set(named, name, m.group(i, unmatched))
				}
			}
			return c.made(named)
		},
		"span":  spanPart(func(span starlark.Tuple) starlark.Value { return span }),
		"start": spanPart(func(span starlark.Tuple) starlark.Value { return span[0] }),
		"end":   spanPart(func(span starlark.Tuple) starlark.Value { return span[1] }),
	}
}

func spanPart(part func(span starlark.Tuple) starlark.Value) function {
	return func(c call) (starlark.Value, error) {
		var key starlark.Value = starlark.MakeInt(0)
		if err := c.unpack("group?", &key); err != nil {
			return nil, err
		}
		m := self[*match](c)
		i, err := m.number(key)
		chars := c.characters(m.text)
		return part(starlark.Tuple{starlark.MakeInt(chars.indexAt(m.offsets[2*i])), starlark.MakeInt(chars.indexAt(m.offsets[2*i+1]))}), err
	}
}
