package tree

import (
	"html"
	"strings"
	"unicode/utf8"
)

// Escaping says how stored text turns into its value.
type Escaping uint8

const (
	// Literal text is its own value.
	Literal Escaping = iota
	// HTMLText may hold character references.
	HTMLText
	// HTMLAttr is HTMLText in which "&copy=1" and its like stay as they are.
	HTMLAttr
	// HTMLAttrWithNULs is HTMLAttr that may hold NULs, which become U+FFFD.
	HTMLAttrWithNULs
)

const (
	longestName     = len("CounterClockwiseContourIntegral")
	longestBareName = len("frac12") // of those that need no semicolon
)

// Decode returns the value of s.
func (e Escaping) Decode(s string) string {
	if e == Literal {
		return s
	}
	return e.decode(s)
}

func (e Escaping) decode(s string) string {
	if e == HTMLAttrWithNULs {
		e, s = HTMLAttr, strings.ReplaceAll(s, "\x00", "\ufffd")
	}
	var out strings.Builder
	copied := 0
	for at := 0; ; {
		i := strings.IndexByte(s[at:], '&')
		if i < 0 {
			break
		}
		at += i
		value, size := e.Reference(s[at:])
		if size == 0 {
			at++
			continue
		}
		if copied == 0 {
			out.Grow(len(s))
		}
		out.WriteString(s[copied:at])
		out.WriteString(value)
		at += size
		copied = at
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

// Reference decodes the character reference at the "&" that s starts with, and
// returns its length in s, which is 0 if there is none.
//
// The standard library has the tables, but neither the rule for attributes nor
// the standard's handling of odd numbers, so it is given one reference at a time.
func (e Escaping) Reference(s string) (value string, size int) {
	if strings.HasPrefix(s, "&#") {
		return numericReference(s)
	}
	end := 1
	for end < len(s) && end <= longestName && isAlphanumeric(s[end]) {
		end++
	}
	if end < len(s) && s[end] == ';' {
		if value := namedReference(s[:end+1]); value != "" {
			return value, end + 1
		}
	}
	// What is left is one of the old names, each one character, with text after it.
	bare := s[:min(end, 1+longestBareName)]
	decoded := html.UnescapeString(bare)
	if decoded == bare {
		return "", 0
	}
	_, width := utf8.DecodeRuneInString(decoded)
	size = len(bare) - (len(decoded) - width)
	if e == HTMLAttr && size < len(s) && (s[size] == '=' || isAlphanumeric(s[size])) {
		return "", 0
	}
	return decoded[:width], size
}

// namedReference returns the value of "&name;", or "" if that is not a reference as a whole.
func namedReference(ref string) string {
	switch ref {
	case "&amp;": // the commonest ones cost no allocation
		return "&"
	case "&lt;":
		return "<"
	case "&gt;":
		return ">"
	case "&quot;":
		return `"`
	case "&nbsp;":
		return "\u00a0"
	case "&nLt;": // these two are missing from the standard library
		return "\u226a\u20d2"
	case "&nGt;":
		return "\u226b\u20d2"
	}
	value := html.UnescapeString(ref)
	if len(value) > 1 && value[len(value)-1] == ';' {
		return ""
	}
	return value
}

func numericReference(s string) (value string, size int) {
	start, base := len("&#"), rune(10)
	if start < len(s) && s[start]|0x20 == 'x' {
		start, base = start+1, 16
	}
	var r rune
	for size = start; size < len(s) && digit(s[size]) < base; size++ {
		r = min(r*base+digit(s[size]), utf8.MaxRune+1)
	}
	if size == start {
		return "", 0
	}
	digits := s[:size]
	if size < len(s) && s[size] == ';' {
		size++
	}
	if r == 0 || 0x80 <= r && r <= 0x9f { // replaced, or read as Windows-1252
		return html.UnescapeString(digits + ";"), size
	}
	return string(r), size
}

// digit returns the value of a hexadecimal digit, and 16 for any other byte.
func digit(c byte) rune {
	switch {
	case c-'0' < 10:
		return rune(c - '0')
	case c|0x20-'a' < 6:
		return rune(c|0x20-'a') + 10
	}
	return 16
}

func isAlphanumeric(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 26 }
