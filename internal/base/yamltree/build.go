package yamltree

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// A builder turns the library's syntax tree into nodes.
type builder struct {
	file    string
	source  string
	anchors map[string]*Node
	cuts    map[*token.Token]string
}

func (b *builder) place(t *token.Token) Place {
	return Place{b.file, t.Position.Line, t.Position.Column}
}

func (b *builder) errorf(t *token.Token, format string, args ...any) error {
	return fmt.Errorf("%s: %s", b.place(t), fmt.Sprintf(format, args...))
}

func (b *builder) tooDeep(t *token.Token) error {
	return b.errorf(t, "values may be nested up to %d deep", MaxDepth)
}

func syntaxHint(message string, text []byte) string {
	switch {
	case strings.Contains(message, "already defined"):
		return "; keep one of them"
	case strings.Contains(message, "tab character"), strings.Contains(message, "'\t'"):
		return "; indent with spaces"
	case strings.Contains(message, "escape"):
		return "; put text with backslashes in 'single quotes'"
	case bytes.Contains(text, []byte("```")):
		return "; remove the lines of ```"
	}
	return "; check the indentation, and put quotes around text that has any of : # , [ ] { } @ *"
}

// checkSpaces refuses a no-break space where a plain one was meant. YAML takes it for
// a letter, and so reads another file than the one that its writer sees.
func (b *builder) checkSpaces(tokens token.Tokens) error {
	inBlock := false
	for _, t := range tokens {
		if t.Type == token.StringType && !inBlock && misplacedSpace.MatchString(t.Value) {
			return b.errorf(t, "this has a no-break space, as comes from copying a web page; replace it by a plain one, or put quotes around text that needs it")
		}
		if t.Type != token.CommentType {
			inBlock = t.Type == token.LiteralType || t.Type == token.FoldedType
		}
	}
	return nil
}

var misplacedSpace = regexp.MustCompile(`(?:^-?|:| )\x{a0}|\x{a0}$`)

func (b *builder) node(from ast.Node, depth int) (*Node, error) {
	t := from.GetToken()
	if depth > MaxDepth {
		return nil, b.tooDeep(t)
	}
	n := &Node{Kind: Scalar, Place: b.place(t), Text: t.Value, values: 1, source: b.source}
	switch from := from.(type) {
	case *ast.NullNode:
		n.Kind, n.Text = Null, ""
	case *ast.LiteralNode:
		n.Text = from.Value.Value
	case *ast.TagNode:
		return b.tagged(from, depth)
	case *ast.MappingKeyNode:
		return b.node(from.Value, depth)
	case *ast.AnchorNode:
		anchored, err := b.node(from.Value, depth)
		b.anchors[from.Name.GetToken().Value] = anchored
		return anchored, err
	case *ast.AliasNode:
		if anchored := b.anchors[from.Value.GetToken().Value]; anchored != nil {
			return anchored, nil
		}
		return nil, b.errorf(t, "no such anchor; put quotes around text that begins with *")
	case *ast.SequenceNode:
		return n, b.list(n, from, depth)
	case *ast.MappingNode:
		return n, b.mapping(n, from, depth)
	default:
		n.Plain = t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
		if n.Plain {
			n.Cut = b.cuts[t]
		}
	}
	return n, nil
}

func (b *builder) tagged(from *ast.TagNode, depth int) (*Node, error) {
	if !strings.HasPrefix(from.Start.Value, "!!") || from.Value == nil {
		return nil, b.errorf(from.Start, "no such tag; put quotes around text that begins with !")
	}
	n, err := b.node(from.Value, depth+1)
	if err != nil || from.Start.Value != "!!str" {
		return n, err
	}
	text := *n
	text.Plain = false
	return &text, nil
}

// child builds a member of n and counts it towards the limits.
func (b *builder) child(n *Node, from ast.Node, depth int) (*Node, error) {
	child, err := b.node(from, depth+1)
	if err != nil {
		return nil, err
	}
	n.values, n.depth = n.values+child.values, max(n.depth, child.depth+1)
	switch {
	case n.values > MaxValues:
		return nil, b.errorf(from.GetToken(), "the file may have up to %d values, counting those behind aliases", MaxValues)
	case n.depth > MaxDepth:
		return nil, b.tooDeep(from.GetToken())
	}
	return child, nil
}

func (b *builder) list(n *Node, from *ast.SequenceNode, depth int) error {
	n.Kind, n.Text = List, ""
	for _, member := range from.Values {
		item, err := b.child(n, member, depth)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
	}
	return nil
}

func (b *builder) mapping(n *Node, from *ast.MappingNode, depth int) error {
	n.Kind, n.Text = Map, ""
	if !from.IsFlowStyle && len(from.Values) > 0 {
		n.Place = b.place(from.Values[0].Key.GetToken())
	}
	index := map[string]int{}
	put := func(pair Pair, replace bool) {
		if i, ok := index[pair.Key.Text]; !ok {
			index[pair.Key.Text], n.Pairs = len(n.Pairs), append(n.Pairs, pair)
		} else if replace {
			n.Pairs[i] = pair
		}
	}
	for _, entry := range from.Values {
		pair, err := b.pair(n, entry, depth)
		if err != nil {
			return err
		}
		if !entry.Key.IsMergeKey() {
			put(pair, true)
			continue
		}
		bases := []*Node{pair.Value}
		if pair.Value.Kind == List {
			bases = pair.Value.Items
		}
		for _, base := range bases {
			if base.Kind != Map {
				return b.errorf(entry.Key.GetToken(), "<< takes a map, or a list of maps")
			}
			for _, inherited := range base.Pairs {
				put(inherited, false)
			}
			if len(n.Pairs) > maxKeys {
				return b.errorf(entry.Key.GetToken(), "a map may have up to %d keys", maxKeys)
			}
		}
	}
	return nil
}

func (b *builder) pair(n *Node, entry *ast.MappingValueNode, depth int) (Pair, error) {
	key, err := b.node(entry.Key, depth)
	if err != nil {
		return Pair{}, err
	}
	if key.Kind == Null {
		key = &Node{Kind: Scalar, Place: key.Place, Text: entry.Key.GetToken().Value}
	} else if key.Kind != Scalar {
		return Pair{}, b.errorf(entry.Key.GetToken(), "a key must be text")
	}
	value, err := b.child(n, entry.Value, depth)
	if err == nil && value.Kind == Null {
		value = &Node{Place: key.Place, Cut: b.cuts[entry.Start]}
	}
	return Pair{key, value}, err
}
