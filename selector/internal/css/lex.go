package css

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skitter/skitter/selector/internal/query"
)

// Identifiers, strings and escapes follow CSS Syntax Level 3, except that
// what it would close at the end of the input is an error here.

func isNewline(c byte) bool { return c == '\n' || c == '\r' || c == '\f' }

func isNameStart(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf
}

func isNamePart(c byte) bool { return isNameStart(c) || query.IsDigit(c) || c == '-' }

func isHex(c byte) bool { return query.IsDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func (p *parser) skipComments() {
	for start := p.Pos; p.Take("/*"); start = p.Pos {
		comment, _, closed := strings.Cut(p.Rest(), "*/")
		if !closed {
			p.Fail(start, "this comment is never closed")
		}
		p.Pos += len(comment) + len("*/")
	}
}

// skipSpace skips comments too, and reports whether there was any space.
func (p *parser) skipSpace() (found bool) {
	for p.skipComments(); query.IsSpace(p.Peek(0)); p.skipComments() {
		p.Pos++
		found = true
	}
	return found
}

func (p *parser) require(text string) {
	p.skipSpace()
	if !p.Take(text) {
		p.Expected(`"` + text + `"`)
	}
}

func (p *parser) atEscape(ahead int) bool {
	return p.Peek(ahead) == '\\' && p.Pos+ahead+1 < len(p.Src) && !isNewline(p.Peek(ahead+1))
}

func (p *parser) atIdentifier() bool {
	if p.Peek(0) == '-' {
		return p.Peek(1) == '-' || isNameStart(p.Peek(1)) || p.atEscape(1)
	}
	return isNameStart(p.Peek(0)) || p.atEscape(0)
}

func (p *parser) identifier(what string) string {
	if !p.atIdentifier() {
		p.Expected(what)
	}
	return p.name()
}

func (p *parser) name() string {
	var name []byte
	for {
		switch c := p.Peek(0); {
		case isNamePart(c):
			name = append(name, c)
			p.Pos++
		case p.atEscape(0):
			name = utf8.AppendRune(name, p.escape())
		default:
			return string(name)
		}
	}
}

func (p *parser) escape() rune {
	p.Pos++
	start := p.Pos
	for p.Pos < start+6 && isHex(p.Peek(0)) {
		p.Pos++
	}
	if p.Pos == start {
		r, size := utf8.DecodeRuneInString(p.Rest())
		p.Pos += size
		return r
	}
	code, _ := strconv.ParseInt(p.Src[start:p.Pos], 16, 32) // six hex digits fit
	if !p.Take("\r\n") && query.IsSpace(p.Peek(0)) {
		p.Pos++
	}
	if code == 0 || !utf8.ValidRune(rune(code)) {
		return utf8.RuneError
	}
	return rune(code)
}

// value reads a string or an identifier.
func (p *parser) value(what string) string {
	p.skipSpace()
	quote, start := p.Peek(0), p.Pos
	if quote != '"' && quote != '\'' {
		return p.identifier(what)
	}
	var text []byte
	for p.Pos++; ; {
		switch c := p.Peek(0); {
		case p.Pos >= len(p.Src) || isNewline(c):
			p.Fail(start, "this quote is not closed on its line")
		case c == quote:
			p.Pos++
			return string(text)
		case p.atEscape(0):
			text = utf8.AppendRune(text, p.escape())
		case p.Take("\\\r\n"):
		case c == '\\':
			p.Pos += 2 // a line continues
		default:
			text = append(text, c)
			p.Pos++
		}
	}
}
