package xml

import (
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

// Limits on a document's own entities. A reference past one stays as written.
const (
	maxReferenceLength = 128
	maxEntityDepth     = 16
	baseExpansion      = 1 << 20 // bytes in all, plus four for each of the source
	maxExpansion       = 64 << 20
)

// entities decodes references. Declared entities expand to text, never to markup.
type entities struct {
	declared map[string]string
	budget   int
}

func newEntities(sourceSize int) entities {
	return entities{budget: min(baseExpansion+4*sourceSize, maxExpansion)}
}

// declare takes what follows "<!ENTITY". It passes over parameter entities and
// external ones, which have something other than a quote after their first word.
func (e *entities) declare(declaration string) {
	s := scanner{src: declaration}
	s.skipSpace()
	name := s.name()
	s.skipSpace()
	rest := declaration[s.pos:]
	if _, again := e.declared[name]; again || name == "" || rest == "" || !isQuote(rest[0]) {
		return
	}
	if e.declared == nil {
		e.declared = map[string]string{}
	}
	e.declared[name], _, _ = strings.Cut(rest[1:], rest[:1])
}

var attributeSpaces = strings.NewReplacer("\n", " ", "\t", " ")

func (e *entities) attribute(value string) string { return e.text(attributeSpaces.Replace(value)) }

func (e *entities) text(text string) string {
	if strings.IndexByte(text, '&') < 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	e.expand(&out, text, 0)
	return out.String()
}

func (e *entities) expand(out *strings.Builder, text string, depth int) {
	for {
		at := strings.IndexByte(text, '&')
		if at < 0 {
			out.WriteString(text)
			return
		}
		out.WriteString(text[:at])
		text = text[at:]
		size := strings.IndexByte(text[:min(len(text), maxReferenceLength)], ';') + 1
		if size == 0 || !e.reference(out, text[:size], depth) {
			out.WriteByte('&')
			size = 1
		}
		text = text[size:]
	}
}

// reference writes the value of "&name;", or reports that it has none.
func (e *entities) reference(out *strings.Builder, ref string, depth int) bool {
	name := ref[1 : len(ref)-1]
	if digits, numeric := strings.CutPrefix(name, "#"); numeric {
		r, ok := codePoint(digits)
		if ok {
			out.WriteRune(r)
		}
		return ok
	}
	if value, ok := e.declared[name]; ok {
		if depth == maxEntityDepth || len(value) >= e.budget {
			return false
		}
		e.budget -= len(value) + 1
		e.expand(out, value, depth+1)
		return true
	}
	// XML's five are among HTML's. Unlike there, the semicolon is always
	// needed, so that the "&copy=1" of an unescaped URL survives.
	value, size := tree.HTMLText.Reference(ref)
	if size != len(ref) {
		return false
	}
	out.WriteString(value)
	return true
}

func codePoint(digits string) (rune, bool) {
	base := 10
	if hasPrefixFold(digits, "x") {
		digits, base = digits[1:], 16
	}
	n, err := strconv.ParseUint(digits, base, 31)
	return rune(n), err == nil && n != 0
}
