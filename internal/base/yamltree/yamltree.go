// Package yamltree reads a hand-written YAML file into a small tree that keeps each
// scalar's text as it was typed, with its line and column.
//
// It is the only package that knows the YAML library's syntax tree. Files may be
// untrusted: size, depth and the expansion of aliases are limited, and no error quotes a
// line.
//
// The library is goccy/go-yaml because go.yaml.in/yaml/v3 gives no column for a syntax
// error, and rejects text that rule files have, such as [https://a.test/?p=1].
package yamltree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/skitter/skitter/internal/base/userfile"
)

// The limits of one file. Depth and values are counted with aliases expanded.
const (
	MaxSize   = 1 << 20
	MaxDepth  = 32
	MaxValues = 200_000
)

// Kind says what a node is.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Place is a position in a file.
type Place struct {
	File         string
	Line, Column int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// A Node is one value. Aliases share the node of their anchor, so none may be changed.
type Node struct {
	Kind  Kind
	Place Place
	Text  string // of a scalar
	// Plain says that a scalar has no quotes and no tag, so it may mean a number.
	Plain bool
	// Cut is a comment such as "#main" that follows a plain scalar or a null with
	// no space after its sign, and so was probably meant as part of the value.
	Cut   string
	Items []*Node
	Pairs []Pair // in order, with merge keys applied

	values, depth int
	source        string // the whole file
}

// A Pair is one entry of a map. Its key is a scalar.
type Pair struct{ Key, Value *Node }

// Literal returns a scalar as JSON would hold it: a bool, a [json.Number] with
// the digits as typed, or else a string, as for 01234.
func (n *Node) Literal() any {
	if !n.Plain || n.Text == "" {
		return n.Text
	}
	switch n.Text {
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	}
	if first := n.Text[0]; (first == '-' || '0' <= first && first <= '9') && json.Valid([]byte(n.Text)) {
		return json.Number(n.Text)
	}
	return n.Text
}

// Setting returns p's value as that of the setting which its key names, with each
// string and key read by text.
func (p Pair) Setting(text func(*Node) string) any {
	value := p.Value.value(text)
	if feeds, ok := value.(map[string]any); ok && p.Key.Text == "FEEDS" {
		for _, feed := range p.Value.Pairs {
			options, _ := feeds[text(feed.Key)].(map[string]any)
			for _, option := range feed.Value.Pairs {
				// The order of these is that of a table's columns, and a Go map has none.
				if strings.EqualFold(option.Key.Text, "fields") && option.Value.Kind == Map {
					options[option.Key.Text] = option.Value.entries(text)
				}
			}
		}
	}
	return value
}

// entries returns a map as a list of maps with one key each.
func (n *Node) entries(text func(*Node) string) (list []any) {
	for _, pair := range n.Pairs {
		list = append(list, map[string]any{text(pair.Key): pair.Value.value(text)})
	}
	return list
}

func (n *Node) value(text func(*Node) string) any {
	switch {
	case n.Kind == Null, n.Plain && n.Text == "None": // as copied from a settings.py
		return nil
	case n.Kind == List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.value(text)
		}
		return list
	case n.Kind == Map:
		entries := map[string]any{}
		for _, pair := range n.Pairs {
			entries[text(pair.Key)] = pair.Value.value(text)
		}
		return entries
	}
	value := n.Literal()
	// True stays as typed, and still reads as a bool.
	if _, isNumber := value.(json.Number); isNumber || n.Plain && (n.Text == "true" || n.Text == "false") {
		return value
	}
	return text(n)
}

// ReadFile returns the bytes for [Parse], and no more than it takes to refuse them.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(userfile.ExpandHome(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxSize+1))
}

// Parse reads one document in UTF-8, or in UTF-16 with a byte order mark. An empty one
// is a null. Errors begin with name:line:column and never quote a line, which may
// hold a secret.
func Parse(name string, data []byte) (*Node, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: the file may have up to 1 MiB", name)
	}
	data = userfile.UTF8(data)
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s: the file is not in UTF-8; save it as UTF-8", name)
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	source := string(data)
	tokens := lexer.Tokenize(source)
	b := builder{file: name, source: source, anchors: map[string]*Node{}, cuts: cuts(tokens)}
	if err := cmp.Or(b.checkSpaces(tokens), b.checkLimits(tokens)); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, b.errorf(syntax.GetToken(), "%s%s", syntax.GetMessage(), syntaxHint(syntax.GetMessage(), data))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var root *Node
	for _, doc := range parsed.Docs {
		switch doc.Body.(type) {
		case nil, *ast.NullNode, *ast.DirectiveNode:
			continue
		}
		if root != nil {
			return nil, b.errorf(doc.Body.GetToken(), "a file is one document; remove the --- above, or move the rest to a file of its own")
		}
		if root, err = b.node(doc.Body, 0); err != nil {
			return nil, err
		}
	}
	if root == nil {
		root = &Node{Place: Place{name, 1, 1}}
	}
	return root, nil
}

// cuts returns the comments that look like the rest of a value, by the token before them.
func cuts(tokens token.Tokens) map[*token.Token]string {
	found := map[*token.Token]string{}
	for i, t := range tokens {
		if i > 0 && t.Type == token.CommentType && tokens[i-1].Position.Line == t.Position.Line &&
			t.Value != "" && t.Value[0] != ' ' && t.Value[0] != '\t' && t.Value[0] != '#' {
			found[tokens[i-1]] = "#" + t.Value
		}
	}
	return found
}
