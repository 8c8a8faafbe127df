package curl

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

var errExpansion = errors.New("shell variables and commands are not expanded; write the value out, or put a literal $ or ` in single quotes")

// splitBash reads arguments that start on the given line, up to a pipe.
func splitBash(arguments string, line int) ([]string, error) {
	var w words
	for s := arguments; s != ""; {
		rest, err := w.readBash(s)
		if err != nil {
			line += strings.Count(arguments[:len(arguments)-len(s)], "\n")
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		s = rest
	}
	w.end()
	return w.done, nil
}

// readBash takes one character, escape or quoted string from s.
func (w *words) readBash(s string) (rest string, err error) {
	switch c := s[0]; {
	case isSpace(c):
		w.end()
	case c == '\\':
		if rest, ok := cutLineEnd(s[1:]); ok || rest == "" {
			return rest, nil
		}
		if !w.begun && isSpace(s[1]) { // a continuation, pasted into a one-line field
			return s[1:], nil
		}
		w.add(s[1:2])
		return s[2:], nil
	case c == '\'':
		text, rest, closed := strings.Cut(s[1:], "'")
		if !closed {
			return "", errUnclosed("'")
		}
		w.add(text)
		return rest, nil
	case c == '"':
		return w.readDoubleQuoted(s[1:])
	case strings.HasPrefix(s, "$'"):
		return w.readDollarQuoted(s[2:])
	case isExpansion(s):
		return "", errExpansion
	case c == '#' && !w.begun:
		_, rest, _ = strings.Cut(s, "\n")
		return rest, nil
	case c == '|' && !w.begun, c == ';' && strings.TrimSpace(s) == ";":
		return "", nil
	case strings.ContainsRune("|;&<>", rune(c)):
		return "", fmt.Errorf("an unquoted %c ends the command; quote the value that holds it, and give one command only", c)
	default:
		w.add(s[:1])
	}
	return s[1:], nil
}

func isExpansion(s string) bool {
	return s[0] == '`' || s[0] == '$' && len(s) > 1 && (isAlphanumeric(s[1]) || s[1] == '{' || s[1] == '(')
}

func (w *words) readDoubleQuoted(s string) (rest string, err error) {
	for w.add(""); s != ""; s = s[1:] {
		switch {
		case s[0] == '"':
			return s[1:], nil
		case isExpansion(s):
			return "", errExpansion
		case strings.HasPrefix(s, "\\\n"):
			s = s[1:]
			continue
		case s[0] == '\\' && len(s) > 1 && strings.ContainsRune("\"\\$`", rune(s[1])):
			s = s[1:]
		}
		w.add(s[:1])
	}
	return "", errUnclosed(`"`)
}

func (w *words) readDollarQuoted(s string) (rest string, err error) {
	for {
		end := strings.IndexAny(s, `\'`)
		if end < 0 || s[end:] == `\` {
			return "", errUnclosed("$'")
		}
		w.add(s[:end])
		if s[end] == '\'' {
			return s[end+1:], nil
		}
		var text string
		text, s = unescape(s[end+1:])
		w.add(text)
	}
}

// unescape reads what follows a backslash within $'…'. Unlike Go's escapes, the
// numeric ones may have fewer digits than their most.
func unescape(s string) (text, rest string) {
	const letters, meanings = `abeEfnrtv\'"?`, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"
	if i := strings.IndexByte(letters, s[0]); i >= 0 {
		return meanings[i : i+1], s[1:]
	}
	if n, rest, ok := cutNumber(s, 8, 3); ok {
		return string([]byte{byte(n)}), rest
	}
	n, rest, ok := cutNumber(s[1:], 16, hexDigits[s[0]])
	switch {
	case !ok:
		return `\`, s
	case s[0] == 'x':
		return string([]byte{byte(n)}), rest
	case utf16.IsSurrogate(n) && strings.HasPrefix(rest, `\u`): // as Firefox writes an emoji
		if low, after, ok := cutNumber(rest[2:], 16, 4); ok {
			return string(utf16.DecodeRune(n, low)), after
		}
	}
	return string(n), rest
}

var hexDigits = map[byte]int{'x': 2, 'u': 4, 'U': 8}

func cutNumber(s string, base, mostDigits int) (n rune, rest string, ok bool) {
	for digits := min(mostDigits, len(s)); digits > 0; digits-- {
		if value, err := strconv.ParseUint(s[:digits], base, 31); err == nil {
			return rune(value), s[digits:], true
		}
	}
	return 0, s, false
}
