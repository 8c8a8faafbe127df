// Package selector extracts data from HTML, XML and JSON with CSS, XPath 1.0,
// regular expressions and JSONPath.
//
// Parse a document, chain queries on the [Selection], and read the result:
//
//	page := selector.ParseHTML(body)
//	for row := range page.CSS("li.product").All() {
//		name, link := row.CSS("h2").Text(), row.CSS("a::attr(href)").Get()
//	}
//
// No match is an empty Selection. A bad query is an error, which stays with
// everything derived from it: see [Selection.Err] and [OnError].
//
// The package does no I/O, and can be used without the rest of skitter.
package selector

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// Selection is a list of nodes, strings or JSON values. It never changes, is
// safe for concurrent use, and stays valid for as long as it is kept. The zero
// value is empty.
type Selection struct {
	items   []item
	options *options // those of the document; nil for none
	err     error
}

// Err returns the first failure in the chain that led to s, which is then empty.
func (s Selection) Err() error { return s.err }

// Len returns the number of matches.
func (s Selection) Len() int { return len(s.items) }

// At returns the match at index i, or an empty Selection if there is none.
func (s Selection) At(i int) Selection {
	if i < 0 || i >= len(s.items) {
		s.items = nil
	} else {
		s.items = s.items[i : i+1]
	}
	return s
}

// First returns At(0).
func (s Selection) First() Selection { return s.At(0) }

// All yields each match as a Selection of one.
func (s Selection) All() iter.Seq[Selection] {
	return func(yield func(Selection) bool) {
		for i := range s.items {
			if !yield(s.At(i)) {
				return
			}
		}
	}
}

// Get returns the first match, or "": the markup of an element or comment, the
// value of a text, attribute or string, and any other JSON value as compact JSON.
func (s Selection) Get() string { return s.first(item.get) }

// GetAll returns Get for every match. It is never nil.
func (s Selection) GetAll() []string { return s.each(item.get) }

// Text returns the text of the first match, or "". An element's is what a
// reader sees: scripts, styles and hidden elements inside it are skipped, as
// are invisible marks such as soft hyphens, and each run of
// whitespace, <br> and block edges becomes one space, or none at either end.
// JSON null has no text. Anything else gives its value unchanged.
func (s Selection) Text() string { return s.first(item.text) }

// Texts returns Text for every match. It is never nil.
func (s Selection) Texts() []string { return s.each(item.text) }

func (s Selection) first(read func(item) string) string {
	if len(s.items) == 0 {
		return ""
	}
	return read(s.items[0])
}

func (s Selection) each(read func(item) string) []string {
	all := make([]string, len(s.items))
	for i, it := range s.items {
		all[i] = read(it)
	}
	return all
}

// Attr returns an attribute of the first match, if that is an element and has
// it. In HTML the name may be in any case; in XML it is as written, prefix and all.
func (s Selection) Attr(name string) (string, bool) {
	if s.Kind() != KindElement {
		return "", false
	}
	d, n := s.items[0].markup, s.items[0].node.ID()
	if !d.IsHTML() {
		if prefix, local, found := strings.Cut(name, ":"); found {
			return d.Attribute(n, prefix, local)
		}
		return d.Attribute(n, "", name)
	}
	for a, end := d.Attrs(n); a < end; a++ {
		if have := d.AttrLocalName(a); len(have) == len(name) && (have == name || strings.EqualFold(have, name)) {
			return d.AttrValue(a), true
		}
	}
	return "", false
}

// Name returns the name of the first match: that of an element or attribute,
// with any prefix, or the key of a member of a JSON object. Otherwise it is "".
func (s Selection) Name() string { return s.first(item.name) }

// Kind returns what the first match is.
func (s Selection) Kind() Kind {
	if len(s.items) == 0 {
		return KindNone
	}
	return s.items[0].kind()
}

// RawJSON returns the first match, if it is a JSON value, as it was written
// but for the whitespace between tokens.
func (s Selection) RawJSON() (json.RawMessage, bool) {
	if len(s.items) == 0 || s.items[0].json == nil {
		return nil, false
	}
	return compact(s.items[0].raw()), true
}

func compact(valid string) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, []byte(valid)) // it was checked when parsed
	return out.Bytes()
}

// Kind says what a match is.
type Kind uint8

// The kinds of match. Strings, numbers and booleans come from XPath as well as
// from JSON; [Selection.RawJSON] tells them apart.
const (
	KindNone Kind = iota // the Selection is empty
	KindDocument
	KindElement
	KindText
	KindComment
	KindInstruction // a processing instruction
	KindAttribute   // or a namespace node
	KindString
	KindNumber
	KindBool
	KindNull
	KindArray
	KindObject
)

var (
	kindNames = [...]string{
		"nothing", "document", "element", "text", "comment", "processing instruction", "attribute",
		"string", "number", "boolean", "null", "array", "object",
	}
	nodeKinds = [...]Kind{
		tree.DocumentNode: KindDocument, tree.ElementNode: KindElement, tree.TextNode: KindText,
		tree.CommentNode: KindComment, tree.ProcInstNode: KindInstruction,
	}
	valueKinds = [...]Kind{query.String: KindString, query.Number: KindNumber, query.Boolean: KindBool}
)

// String names k for a message.
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return "unknown"
	}
	return kindNames[k]
}
