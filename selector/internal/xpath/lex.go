package xpath

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The parser reads characters, not tokens: whether "div" or "*" is an operator
// then follows from where the grammar stands, as section 3.7 asks.

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func isNameStart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.Is(unicode.Nl, r)
}

func isNamePart(r rune) bool {
	return isNameStart(r) || r == '-' || r == '.' || r == '·' || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (p *parser) skipSpace() {
	for isSpace(p.Peek(0)) {
		p.Pos++
	}
}

// symbol reads text if it comes next, after any space.
func (p *parser) symbol(text string) bool {
	p.skipSpace()
	return p.Take(text)
}

func (p *parser) require(text string) {
	if !p.symbol(text) {
		p.Expected(`"` + text + `"`)
	}
}

// keyword reads word if it is the whole of the next name.
func (p *parser) keyword(word string) bool {
	p.skipSpace()
	start := p.Pos
	if strings.HasPrefix(p.Rest(), word) && p.localName() == word {
		return true
	}
	p.Pos = start
	return false
}

func (p *parser) atName() bool {
	r, _ := utf8.DecodeRuneInString(p.Rest())
	return isNameStart(r)
}

// localName reads a name without a colon, or nothing.
func (p *parser) localName() string {
	if !p.atName() {
		return ""
	}
	name := p.Rest()
	if end := strings.IndexFunc(name, func(r rune) bool { return !isNamePart(r) }); end >= 0 {
		name = name[:end]
	}
	p.Pos += len(name)
	return name
}

// qualifiedName reads "name", "prefix:name" or "prefix:*", or nothing.
func (p *parser) qualifiedName() string {
	start := p.Pos
	if p.localName() != "" && p.Peek(0) == ':' && p.Peek(1) != ':' {
		p.Pos++
		if !p.Take("*") && p.localName() == "" {
			p.Expected("a name after the prefix")
		}
	}
	return p.Src[start:p.Pos]
}

func (p *parser) atString() bool { return p.Peek(0) == '"' || p.Peek(0) == '\'' }

func (p *parser) quoted() string {
	text, _, closed := strings.Cut(p.Src[p.Pos+1:], p.Src[p.Pos:p.Pos+1])
	if !closed {
		p.Fail(p.Pos, "this quote is never closed")
	}
	p.Pos += len(text) + 2
	return text
}
