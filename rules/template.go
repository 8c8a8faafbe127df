package rules

import (
	"errors"
	"iter"
	"net/url"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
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

// A template is a value with its arguments filled in. The names that remain are gaps.
type template []piece

// What can stand before the dot in a gap's name.
const (
	fromItem  = "item"
	fromData  = "data"
	fromLogin = "login"
	fromNext  = "next"
)

// A gap is one name, such as ${item.sku}, that is filled in for each request.
type gap struct {
	name string
	at   *node
}

func (g gap) split() (source, field string) {
	source, field, _ = strings.Cut(g.name, ".")
	return source, field
}

// gapValues are what fills gaps. Each may be nil.
type gapValues struct{ item, data, login, next *skitter.Record }

func (v gapValues) get(name string) (value any) {
	var record *skitter.Record
	source, name := gap{name: name}.split()
	switch source {
	case fromItem:
		record = v.item
	case fromData:
		record = v.data
	case fromLogin:
		record = v.login
	case fromNext:
		record = v.next
	}
	if record != nil {
		value, _ = record.Get(name)
	}
	return value
}

func (v gapValues) lacks(g gap) bool { return field.IsMissing(v.get(g.name)) }

// size returns what the values of gaps count for in a page's output.
func (v gapValues) size(gaps []gap) (size int) {
	for _, g := range gaps {
		size += field.SizeOf(v.get(g.name))
	}
	return size
}

func (t template) gaps(at *node) (gaps []gap) {
	for _, p := range t {
		if p.isName {
			gaps = append(gaps, gap{p.text, at})
		}
	}
	return gaps
}

// text returns t with its gaps filled, unescaped.
func (t template) text(v gapValues) string {
	var text strings.Builder
	for _, p := range t {
		if p.isName {
			p.text = asText(v.get(p.text))
		}
		text.WriteString(p.text)
	}
	return text.String()
}

// value is text, except that a gap alone keeps its type.
func (t template) value(v gapValues) any {
	if len(t) == 1 && t[0].isName {
		return v.get(t[0].text)
	}
	return t.text(v)
}

// url returns t as a URL. A gap is one value of the query or one segment of the path;
// only before the path, where it may be a whole URL, is it left as it is. The result is
// "" if a value before the query is missing.
func (t template) url(v gapValues) (link string) {
	for _, p := range t {
		if !p.isName {
			link += p.text
			continue
		}
		value := v.get(p.text)
		switch text := strings.TrimSpace(asText(value)); {
		case inQuery(link):
			link += escapeQuery(text)
		case field.IsMissing(value):
			return ""
		case !inPath(link):
			link += text
		case text == "." || text == "..":
			return "" // no escape keeps these from being read as directories
		default:
			link += url.PathEscape(text)
		}
	}
	return link
}

// inPath reports whether what follows the start of a URL is past its host.
func inPath(start string) bool {
	if _, authority, absolute := strings.Cut(start, "//"); absolute {
		return strings.Contains(authority, "/")
	}
	return start != ""
}

// inQuery reports whether what follows the start of a URL is in its query.
func inQuery(start string) bool { return strings.Contains(start, "?") && !strings.Contains(start, "#") }

// escapeQuery writes a space as %20, which unlike + no server misreads.
func escapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
