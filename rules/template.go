package rules

import (
	"errors"
	"iter"
	"net/url"
	"strings"

	"github.com/skitter/skitter"
)

// A piece is part of a value: literal text, or the name inside a ${…}.
type piece struct {
	text   string
	isName bool
}

var errUnclosed = errors.New("${ has no closing }; write $${ for the characters themselves")

func pieces(text string) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		for text != "" {
			before, after, found := strings.Cut(text, "${")
			if literal, escaped := strings.CutSuffix(before, "$"); found && escaped {
				before, found = literal+"${", false
			}
			if before != "" && !yield(piece{text: before}, nil) {
				return
			}
			if text = after; !found {
				continue
			}
			name, rest, closed := strings.Cut(after, "}")
			if !closed {
				yield(piece{}, errUnclosed)
				return
			}
			if text = rest; !yield(piece{text: strings.TrimSpace(name), isName: true}, nil) {
				return
			}
		}
	}
}

// A template is a value with its arguments filled in. The names that remain are an
// item's fields.
type template []piece

// A gap is one ${item.NAME}.
type gap struct {
	field string
	at    *node
}

func (t template) gaps(at *node) (gaps []gap) {
	for _, p := range t {
		if p.isName {
			gaps = append(gaps, gap{p.text, at})
		}
	}
	return gaps
}

// text returns t with the item's fields in it, unescaped.
func (t template) text(item *skitter.Record) string {
	var text strings.Builder
	for _, p := range t {
		if p.isName {
			value, _ := item.Get(p.text)
			p.text = asText(value)
		}
		text.WriteString(p.text)
	}
	return text.String()
}

// value is text, except that a field alone keeps its type.
func (t template) value(item *skitter.Record) any {
	if len(t) == 1 && t[0].isName {
		value, _ := item.Get(t[0].text)
		return value
	}
	return t.text(item)
}

// inQuery reports whether what follows the start of a URL is in its query.
func inQuery(start string) bool { return strings.Contains(start, "?") && !strings.Contains(start, "#") }

// escapeQuery writes a space as %20, which unlike + no server misreads.
func escapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
