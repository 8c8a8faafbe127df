package selector

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"

	"github.com/skitter/skitter/selector/internal/css"
	"github.com/skitter/skitter/selector/internal/jsondoc"
	"github.com/skitter/skitter/selector/internal/query"
	"github.com/skitter/skitter/selector/internal/xpath"
)

// Query is a compiled query for [Selection.Select]. It is safe for concurrent
// use. Compiling ahead finds a bad query early; it is not needed for speed.
type Query struct {
	language language
	source   string

	css     *css.Program
	xpath   *xpath.Program
	pattern *regexp.Regexp
	path    *jsondoc.Path
}

type language uint8

const (
	languageCSS language = iota + 1
	languageXPath
	languageRe
	languageJSON
)

// CompileCSS compiles a CSS selector. Like the other Compile functions, it
// accepts up to 64 KiB, and its error is a [*SyntaxError].
func CompileCSS(q string) (*Query, error) { return compiled.get(languageCSS, q) }

// CompileXPath compiles an XPath 1.0 expression. Variables and prefixes are checked when it runs.
func CompileXPath(q string) (*Query, error) { return compiled.get(languageXPath, q) }

// CompileRe compiles a regular expression in the syntax of package regexp.
func CompileRe(q string) (*Query, error) { return compiled.get(languageRe, q) }

// CompileJSON compiles a JSONPath (RFC 9535).
func CompileJSON(q string) (*Query, error) { return compiled.get(languageJSON, q) }

// String returns the text that q was compiled from.
func (q *Query) String() string { return q.source }

// FromRoot reports whether q is XPath that ignores its context and searches the
// whole document: outside its predicates, it has a path that begins with "/" or "//".
func (q *Query) FromRoot() bool { return q.xpath != nil && q.xpath.FromRoot() }

func compile(in language, source string) (*Query, error) {
	q := &Query{language: in, source: source}
	var err error
	switch {
	case len(source) > query.MaxLength:
		err = query.Errorf(query.MaxLength, "a query may be at most %d KiB long", query.MaxLength>>10)
	case in == languageCSS:
		q.css, err = css.Compile(source)
	case in == languageXPath:
		q.xpath, err = xpath.Compile(source)
	case in == languageRe:
		q.pattern, err = compilePattern(source)
	default:
		q.path, err = jsondoc.Compile(source)
	}
	if err != nil {
		return nil, q.explain(err)
	}
	return q, nil
}

func compilePattern(source string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(source)
	fault, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return pattern, err
	}
	message := fault.Code.String()
	for _, unsupported := range []string{"(?=", "(?!", "(?<=", "(?<!"} {
		if strings.HasPrefix(fault.Expr, unsupported) {
			message = "Go's regular expressions have no lookahead or lookbehind; capture the part you want in a group"
		}
	}
	return nil, &query.Error{Offset: max(strings.Index(source, fault.Expr), 0), Message: message}
}

// explain adds the query to an engine's error.
func (q *Query) explain(err error) error {
	if fault, ok := errors.AsType[*query.Error](err); ok {
		return &SyntaxError{Query: q.source, Offset: fault.Offset, Message: fault.Message}
	}
	return fmt.Errorf("query %.80q: %w", q.source, err)
}

// SyntaxError is a fault in the text of a query, an unbound variable or prefix included.
type SyntaxError struct {
	Query   string
	Offset  int // in bytes from the start of Query
	Message string
}

// Error gives the message on one line, then the query, then a caret under the fault.
func (e *SyntaxError) Error() string {
	const around = 60 // characters shown on each side
	offset := min(max(e.Offset, 0), len(e.Query))
	before, after := []rune(e.Query[:offset]), []rune(e.Query[offset:])
	position := len(before) + 1
	if len(before) > around {
		before = append([]rune("…"), before[len(before)-around:]...)
	}
	if len(after) > around {
		after = append(after[:around], '…')
	}
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(before)+string(after))
	return fmt.Sprintf("bad query at character %d: %s\n    %s\n    %*s", position, e.Message, line, len(before)+1, "^")
}
