// Package jslit turns JavaScript literals, and JSON as sites really write it,
// into strict JSON. It runs no code and touches nothing but its input.
//
// It never makes a value up: text that was cut short is an error, and a value
// that only running the script would give, such as a call, is null. Time is
// linear in the text.
package jslit

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// MaxDepth is the deepest nesting that is read, the same as encoding/json's.
const MaxDepth = 10_000

// An Error says where the text stopped making sense.
type Error struct {
	Line, Column int // from 1; the column counts bytes
	Reason       string
}

func (e *Error) Error() string {
	return fmt.Sprintf("not JSON at line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// Repair returns the one object or array in src as strict JSON. Comments, CDATA
// marks and stray punctuation may stand around it.
func Repair(src string) (string, error) {
	r := reader{src: src}
	return r.document(0)
}

// Unwrap is [Repair] for the body of a response, where the value may also follow
// a guard such as )]}' or be passed to a JSONP callback, or assigned to a name.
func Unwrap(src string) (string, error) {
	r := reader{src: withoutTry(src)}
	r.skipBlank()
	r.at += len(guard().FindString(r.rest()))
	r.skipBlank()
	if strings.HasPrefix(r.rest(), parseCall) {
		return r.document(0)
	}
	wrapper := wrapper().FindString(r.rest())
	r.at += len(wrapper)
	return r.document(strings.Count(wrapper, "("))
}

// withoutTry returns the statement inside a try block that is all of src, or else src.
func withoutTry(src string) string {
	opening, end := tryOpening().FindString(src), strings.LastIndex(src, "catch")
	if opening == "" || end < 0 || !catchClause().MatchString(src[end:]) {
		return src
	}
	return strings.Repeat(" ", len(opening)) + src[len(opening):end] // its closing brace is stray punctuation
}

var (
	tryOpening  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*try\s*\{`) })
	catchClause = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^catch\s*\(\w+\)\s*\{[^{}]*\}[\s;]*$`) })

	guard = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\)\]\}'?,?|while ?\((?:1|true)\);?|for ?\(; ?; ?\);?|\{\} ?&&|&&&\w+&&&|throw [^;\n]{1,80};(?: ?<[^>\n]*>)?)`)
	})
	wrapper = sync.OnceValue(func() *regexp.Regexp {
		const name = `[\pL_$][\pL\d_$.]*(?:\[(?:['"][\w$.-]+['"]|\d+)\])?`
		const check = `(?:(?:typeof )?` + name + `(?: ?===? ?['"]function['"])? ?&& ?)?`
		return regexp.MustCompile(`^(?:` + check + name + `\s*\(|(?:(?:var|let|const)\s+)?` + name + `\s*=)`)
	})
)

// Values returns each object or array of a text that holds several in a row, up
// to the first that it cannot read. Stray punctuation between them is skipped.
func Values(src string) (values []string) {
	r := reader{src: src}
	for {
		r.skipBlank()
		for strings.IndexByte(",;}]", r.peek()) >= 0 {
			r.at++
			r.skipBlank()
		}
		r.out = r.out[:0]
		if c := r.peek(); c != '{' && c != '[' || r.literal() != nil {
			return values
		}
		values = append(values, string(r.out))
	}
}

// document reads a value, and then the end of the text after so many closing brackets.
func (r *reader) document(open int) (string, error) {
	r.out = make([]byte, 0, len(r.src))
	for r.take("(") {
		open++
	}
	if c := r.peek(); c != '{' && c != '[' && !strings.HasPrefix(r.rest(), parseCall) {
		return "", r.unexpected()
	}
	if err := r.literal(); err != nil {
		return "", err
	}
	for range open {
		if !r.take(")") {
			return "", r.unexpected()
		}
	}
	for skipped := true; skipped; {
		skipped = r.take(";") || r.take(",") || r.take("}")
	}
	if r.at < len(r.src) {
		return "", r.unexpected()
	}
	return string(r.out), nil
}
