package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxFileSize   = 1 << 20
	maxFileValues = 200_000 // counted with aliases expanded
)

// SetFile sets each NAME: value of a YAML or JSON file in UTF-8, of up to 1 MiB.
// Scalars are read as typed, so 01234 and 1.10 keep their zeros in a string
// setting. Errors, also those from a later [Settings.Check], begin with
// path:line:column.
func (s *Settings) SetFile(path string, p Priority) error {
	text, err := readFile(path)
	if err != nil {
		return err
	}
	f := file{path: path, anchors: map[string]ast.Node{}}
	values, err := f.parse(text)
	if err != nil {
		return err
	}
	return s.SetMap(values, p)
}

func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxFileSize:
		return "", fmt.Errorf("%s: a settings file may have up to 1 MiB", path)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return "", fmt.Errorf("%s: the file is not in UTF-8; save it as UTF-8", path)
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return string(bytes.TrimPrefix(data, []byte("\ufeff"))), nil
}

// A file turns YAML's syntax tree into values.
type file struct {
	path    string
	anchors map[string]ast.Node
	values  int
}

func (f *file) parse(text string) (map[string]any, error) {
	tokens := lexer.Tokenize(text)
	if err := f.checkNesting(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		// The library's own text quotes nearby lines, which may hold secrets.
		return nil, fmt.Errorf("%s: %s", f.place(syntax.GetToken()), syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	var values map[string]any
	for _, doc := range parsed.Docs {
		switch body := doc.Body.(type) {
		case nil, *ast.NullNode, *ast.DirectiveNode:
		case *ast.MappingNode:
			if values != nil {
				return nil, fmt.Errorf("%s: a settings file is one document; remove the --- above", f.place(body.GetToken()))
			}
			if values, err = f.mapping(body, 0); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("%s: want lines of NAME: value, with a space after the colon", f.place(body.GetToken()))
		}
	}
	return values, nil
}

// checkNesting spares the parser input on which its memory is quadratic.
func (f *file) checkNesting(tokens token.Tokens) error {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType:
			dashes++
		default:
			dashes = 0
		}
		if brackets > maxDepth || dashes > maxDepth {
			return fmt.Errorf("%s: %w", f.place(t), errTooDeep)
		}
	}
	return nil
}

func (f *file) value(node ast.Node, depth int) (any, error) {
	if f.values++; f.values > maxFileValues {
		return nil, fmt.Errorf("%s: a settings file may have up to %d values", f.place(node.GetToken()), maxFileValues)
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("%s: %w", f.place(node.GetToken()), errTooDeep)
	}
	switch n := node.(type) {
	case *ast.NullNode:
		return nil, nil
	case *ast.StringNode:
		if n.Value == "None" && n.Token.Type == token.StringType {
			return nil, nil // as copied from a settings.py
		}
		return n.Value, nil
	case *ast.LiteralNode:
		return n.Value.Value, nil
	case *ast.TagNode:
		return f.value(n.Value, depth+1)
	case *ast.AnchorNode:
		f.anchors[n.Name.GetToken().Value] = n.Value
		return f.value(n.Value, depth+1)
	case *ast.AliasNode:
		if anchored, ok := f.anchors[n.Value.GetToken().Value]; ok {
			return f.value(anchored, depth+1)
		}
		return nil, fmt.Errorf("%s: no such anchor; put quotes around text that begins with *", f.place(n.GetToken()))
	case *ast.SequenceNode:
		return f.sequence(n, depth+1)
	case *ast.MappingNode:
		return f.mapping(n, depth+1)
	}
	text := node.GetToken().Value
	if text == "true" || text == "false" { // True stays as typed, and still reads as a bool
		return text == "true", nil
	}
	if json.Valid([]byte(text)) {
		return json.Number(text), nil
	}
	return text, nil
}

func (f *file) sequence(n *ast.SequenceNode, depth int) ([]any, error) {
	list := make([]any, len(n.Values))
	for i, member := range n.Values {
		var err error
		if list[i], err = f.value(member, depth); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// mapping gives the values at depth 0, which are settings, their places.
func (f *file) mapping(n *ast.MappingNode, depth int) (map[string]any, error) {
	members, inherited := map[string]any{}, map[string]any{}
	for _, pair := range n.Values {
		value, err := f.value(pair.Value, depth)
		if err != nil {
			return nil, err
		}
		key := pair.Key.GetToken()
		if base, ok := value.(map[string]any); ok && pair.Key.IsMergeKey() {
			maps.Copy(inherited, base)
			continue
		}
		if pair.Key.IsMergeKey() {
			return nil, fmt.Errorf("%s: << takes one map", f.place(key))
		}
		if depth == 0 {
			value = Located{Value: value, Where: f.place(key)}
		}
		members[key.Value] = value
	}
	maps.Copy(inherited, members)
	return inherited, nil
}

func (f *file) place(t *token.Token) string {
	return fmt.Sprintf("%s:%d:%d", f.path, t.Position.Line, t.Position.Column)
}
