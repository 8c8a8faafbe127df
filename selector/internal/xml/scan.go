package xml

import "strings"

type tokenKind uint8

const (
	endOfInput tokenKind = iota
	textToken
	cdataToken
	startTag
	endTag
	commentToken
	procInstToken
	declarationToken // <!DOCTYPE …, <!ENTITY …> and their like
)

// A token's strings are slices of the source, with references not yet decoded.
type token struct {
	kind  tokenKind
	start int
	name  string
	data  string
	empty bool // a start tag that ends in "/>"
}

type attribute struct{ name, value string }

// A scanner cuts the source into tokens. Whatever looks ahead for a delimiter
// either consumes what it passed or cannot fail twice, which keeps it linear.
type scanner struct {
	src           string
	pos           int
	attrs         []attribute // of the last start tag
	noProcInstEnd bool
}

func (s *scanner) next() token {
	t := token{start: s.pos}
	rest := s.src[s.pos:]
	switch {
	case rest == "":
	case len(rest) < 3 || rest[0] != '<':
		t.kind, t.data = textToken, s.text()
	case isNameStart(rest[1]):
		s.pos++
		t.kind, t.name = startTag, s.name()
		t.empty = s.attributes()
	case rest[1] == '/' && (isNameStart(rest[2]) || rest[2] == '>'):
		s.pos += len("</")
		t.kind, t.name = endTag, s.name()
		s.restOfTag()
	case rest[1] == '?' && isNameStart(rest[2]):
		s.pos += len("<?")
		t.kind, t.name = procInstToken, s.name()
		t.data = s.procInstData(t.name)
	case strings.HasPrefix(rest, "<!--"):
		s.pos += len("<!--")
		t.kind, t.data = commentToken, s.until("-->")
	case hasPrefixFold(rest, "<![CDATA["):
		s.pos += len("<![CDATA[")
		t.kind, t.data = cdataToken, s.until("]]>")
	case rest[1] == '!' && isNameStart(rest[2]):
		s.pos += len("<!")
		t.kind, t.name = declarationToken, s.name()
		t.data = s.declaration()
	default:
		t.kind, t.data = textToken, s.text()
	}
	return t
}

// text reads up to the next "<" after the first byte, which may be a bare one.
func (s *scanner) text() string {
	text := s.src[s.pos:]
	if i := strings.IndexByte(text[1:], '<'); i >= 0 {
		text = text[:1+i]
	}
	s.pos += len(text)
	return text
}

func (s *scanner) until(end string) string {
	data, rest, _ := strings.Cut(s.src[s.pos:], end)
	s.pos = len(s.src) - len(rest)
	return data
}

func (s *scanner) name() string {
	start := s.pos
	for s.pos < len(s.src) && !endsName[s.src[s.pos]] {
		s.pos++
	}
	return s.src[start:s.pos]
}

func (s *scanner) skipSpace() {
	for s.pos < len(s.src) && isSpace(s.src[s.pos]) {
		s.pos++
	}
}

func (s *scanner) skip(c byte) bool {
	if s.pos < len(s.src) && s.src[s.pos] == c {
		s.pos++
		return true
	}
	return false
}

// restOfTag passes the tag's ">", or stops at the next tag if that is missing.
func (s *scanner) restOfTag() {
	for s.pos < len(s.src) && s.src[s.pos] != '<' && !s.skip('>') {
		s.pos++
	}
}

// attributes reads the rest of a start tag and reports whether it ends in "/>".
func (s *scanner) attributes() (empty bool) {
	s.attrs = s.attrs[:0]
	for s.skipSpace(); s.pos < len(s.src) && s.src[s.pos] != '<' && !s.skip('>'); s.skipSpace() {
		if c := s.src[s.pos]; !isNameStart(c) {
			empty = c == '/'
			s.pos++
			continue
		}
		a := attribute{name: s.name()}
		s.skipSpace()
		if s.skip('=') {
			s.skipSpace()
			a.value = s.attributeValue()
		}
		s.attrs, empty = append(s.attrs, a), false
	}
	return empty
}

func (s *scanner) attributeValue() string {
	rest := s.src[s.pos:]
	stop := " \t\n<>"
	if rest != "" && isQuote(rest[0]) {
		value, after, closed := strings.Cut(rest[1:], rest[:1])
		// A quote beyond another tag, with a word right after it, opens the next value.
		if closed && (after == "" || endsName[after[0]] || !strings.Contains(value, "<")) {
			s.pos += len(value) + len(`""`)
			return value
		}
		s.pos, rest, stop = s.pos+1, rest[1:], "<>"
	}
	if end := strings.IndexAny(rest, stop); end >= 0 {
		if strings.HasSuffix(rest[:end+1], "/>") {
			end--
		}
		rest = rest[:end]
	}
	s.pos += len(rest)
	return rest
}

func (s *scanner) procInstData(target string) string {
	s.skipSpace()
	if !s.noProcInstEnd && !isXMLDeclaration(target) {
		if strings.Contains(s.src[s.pos:], "?>") {
			return s.until("?>")
		}
		s.noProcInstEnd = true
	}
	return s.until(">")
}

// declaration reads past a ">" or "[" outside quotes. What a doctype has in
// brackets thus comes as further tokens.
func (s *scanner) declaration() string {
	start := s.pos
	for s.pos < len(s.src) && s.src[s.pos] != '<' && !s.skip('>') && !s.skip('[') {
		c := s.src[s.pos]
		s.pos++
		if isQuote(c) {
			s.pos += strings.IndexByte(s.src[s.pos:], c) + 1
		}
	}
	return s.src[start:s.pos]
}

var endsName = [256]bool{' ': true, '\t': true, '\n': true, '<': true, '>': true, '/': true, '=': true, '?': true, '"': true, '\'': true}

func isNameStart(c byte) bool { return c|0x20-'a' < 26 || c == '_' || c == ':' || c >= 0x80 }

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' }

func isQuote(c byte) bool { return c == '"' || c == '\'' }

func isXMLDeclaration(target string) bool { return strings.EqualFold(target, "xml") }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
