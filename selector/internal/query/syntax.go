package query

import "fmt"

// Limits on a query's text, far above what people write or generate.
const (
	MaxLength  = 64 << 10 // bytes
	MaxNesting = 100      // brackets and parentheses inside each other
)

// Error is a fault at a byte offset of a query.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error at offset.
func Errorf(offset int, format string, args ...any) *Error {
	return &Error{Offset: offset, Message: fmt.Sprintf(format, args...)}
}

// Scanner is the part that the recursive-descent parsers share. They unwind
// with Fail, which only Parse recovers from.
type Scanner struct {
	Src   string
	Pos   int
	depth int
}

// Parse runs parse and returns the Error that it failed with, if any.
func Parse(parse func()) (err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			err = failure
		default:
			panic(failure)
		}
	}()
	parse()
	return nil
}

// Fail abandons the parse with an error at offset.
func (s *Scanner) Fail(offset int, format string, args ...any) {
	panic(Errorf(offset, format, args...))
}

// Expected fails at the current character, naming it and what belongs there.
func (s *Scanner) Expected(what string) {
	for _, r := range s.Rest() {
		s.Fail(s.Pos, "expected %s, found %q", what, string(r))
	}
	s.Fail(s.Pos, "expected %s, found the end", what)
}

// Rest returns the text that has not been read.
func (s *Scanner) Rest() string { return s.Src[s.Pos:] }

// Peek returns the byte that is ahead bytes away, or 0 past the end.
func (s *Scanner) Peek(ahead int) byte {
	if s.Pos+ahead < len(s.Src) {
		return s.Src[s.Pos+ahead]
	}
	return 0
}

// Take reads text if it comes next.
func (s *Scanner) Take(text string) bool {
	if rest := s.Rest(); len(rest) < len(text) || rest[:len(text)] != text {
		return false
	}
	s.Pos += len(text)
	return true
}

// Digits reads any decimal digits.
func (s *Scanner) Digits() string {
	start := s.Pos
	for IsDigit(s.Peek(0)) {
		s.Pos++
	}
	return s.Src[start:s.Pos]
}

// Enter begins a level of nesting, which Leave ends.
func (s *Scanner) Enter() {
	if s.depth > MaxNesting {
		s.Fail(s.Pos, "nested more than %d levels deep", MaxNesting)
	}
	s.depth++
}

// Leave ends a level of nesting.
func (s *Scanner) Leave() { s.depth-- }

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }
