package jslit

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A reader moves through source text and writes JSON.
type reader struct {
	src string
	at  int
	out []byte

	script         bool // the text is known to be JavaScript
	depth, objects int  // how many values are open, and how many of those are objects
}

func (r *reader) rest() string { return r.src[r.at:] }

// peek returns the next byte, or 0 at the end.
func (r *reader) peek() byte {
	if r.at < len(r.src) {
		return r.src[r.at]
	}
	return 0
}

// take skips blanks, and then token if that comes next.
func (r *reader) take(token string) bool {
	r.skipBlank()
	found := strings.HasPrefix(r.rest(), token)
	if found {
		r.at += len(token)
	}
	return found
}

func (r *reader) fail(reason string) error {
	before := r.src[:r.at]
	return &Error{1 + strings.Count(before, "\n"), len(before) - strings.LastIndexByte(before, '\n'), reason}
}

func (r *reader) unexpected() error {
	if r.at >= len(r.src) {
		return r.fail("the text ends too soon")
	}
	c, _ := utf8.DecodeRuneInString(r.rest())
	return r.fail(fmt.Sprintf("unexpected %q", c))
}

// skipBlank skips white space, comments, and the marks that hide a script from HTML and XML.
func (r *reader) skipBlank() {
	for r.at < len(r.src) {
		switch c, rest := r.src[r.at], r.rest(); {
		case c <= ' ':
			r.at++
		case c >= utf8.RuneSelf:
			wide, size := utf8.DecodeRuneInString(rest)
			if !unicode.IsSpace(wide) && !unicode.Is(unicode.Cf, wide) {
				return
			}
			r.at += size
		case c != '/' && c != '<' && c != '-' && c != ']':
			return
		case strings.HasPrefix(rest, "//"):
			r.at += lineLength(rest)
		case strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest[2:], "*/")
			r.at = len(r.src) - len(after)
		case strings.HasPrefix(rest, "<!--"):
			r.at += htmlCommentLength(rest)
		case strings.HasPrefix(rest, "<![CDATA["):
			r.at += len("<![CDATA[")
		case r.depth == 0 && (strings.HasPrefix(rest, "-->") || strings.HasPrefix(rest, "]]>")):
			r.at += 3
		default:
			return
		}
	}
}

func lineLength(text string) int {
	if i := strings.IndexAny(text, "\r\n"); i >= 0 {
		return i
	}
	return len(text)
}

// htmlCommentLength measures a remark between <!-- and -->, or only the opening
// mark where the comment hides the value itself.
func htmlCommentLength(text string) int {
	const open, longest = len("<!--"), 1024
	inside := text[open:min(len(text), longest)]
	remark, _, closed := strings.Cut(inside, "-->")
	switch {
	case closed && !strings.ContainsAny(remark, "{[="):
		return open + len(remark) + len("-->")
	case strings.ContainsAny(inside[:lineLength(inside)], "{[="):
		return open
	}
	return open + lineLength(inside)
}

// word takes an identifier, a keyword or a run of digits.
func (r *reader) word() string {
	start := r.at
	for r.at < len(r.src) {
		c, size := utf8.DecodeRuneInString(r.rest())
		if c != '_' && c != '$' && !unicode.IsLetter(c) && !unicode.IsDigit(c) && (c < utf8.RuneSelf || !unicode.IsMark(c)) {
			break
		}
		r.at += size
	}
	return r.src[start:r.at]
}

// skipToken skips one token of code, and reports whether it ends an operand. A
// slash after an operand divides; anywhere else it opens a regular expression.
func (r *reader) skipToken(afterOperand bool) (operand bool) {
	if word := r.word(); word != "" {
		return !isOperatorWord(word)
	}
	c := r.peek()
	r.at++
	switch {
	case c == '"' || c == '\'' || c == '`' || c == '/' && !afterOperand:
		r.skipQuoted(c)
		if c == '/' {
			r.word() // its flags
		}
		return true
	case c == '+' || c == '-':
		if r.peek() == c {
			r.at++
			return afterOperand
		}
	}
	return c == ')' || c == ']'
}

// skipQuoted skips the rest of a string or regular expression. One that is not
// closed ends with its line, so that a wrong guess about a slash does little harm.
func (r *reader) skipQuoted(quote byte) {
	inClass := false
	for r.at < len(r.src) {
		c := r.src[r.at]
		r.at++
		switch {
		case c == '\\':
			r.at = min(r.at+1, len(r.src))
		case c == quote && !inClass, c == '\n' && quote != '`':
			return
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
}

func isOperatorWord(word string) bool {
	switch word {
	case "new", "function", "async", "await", "class", "extends", "typeof", "void", "delete", "in", "of", "instanceof",
		"return", "case", "else", "do", "throw", "yield":
		return true
	}
	return false
}

// skipCode skips an expression up to the comma or bracket that ends it. Two
// operands in a row are refused, since that is a missing comma or a stray quote.
func (r *reader) skipCode(afterOperand bool) error {
	for open := 0; ; {
		r.skipBlank()
		switch c := r.peek(); {
		case r.at >= len(r.src):
			return r.unexpected()
		case c == '(' || c == '[' || c == '{':
			open++
		case open == 0 && (c == ',' || c == ';' || c == ')' || c == ']' || c == '}'):
			return nil
		case c == ')' || c == ']' || c == '}':
			open--
		case open == 0 && afterOperand && c != '`':
			start := r.at
			afterOperand = r.skipToken(true)
			if afterOperand && c != '+' && c != '-' {
				r.at = start
				return r.unexpected()
			}
			continue
		}
		afterOperand = r.skipToken(afterOperand)
	}
}
