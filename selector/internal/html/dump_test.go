package html

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	xhtml "golang.org/x/net/html"

	"github.com/skitter/skitter/internal/base/tree"
)

// dumper writes a tree in the format of html5lib-tests.
type dumper struct{ strings.Builder }

func (w *dumper) line(level int, parts ...string) {
	w.WriteString("| ")
	w.WriteString(strings.Repeat("  ", level))
	for _, s := range parts {
		w.WriteString(s)
	}
	w.WriteByte('\n')
}

func (w *dumper) doctype(name, public, system string) {
	if public != "" || system != "" {
		name += fmt.Sprintf(` "%s" "%s"`, public, system)
	}
	w.line(0, "<!DOCTYPE ", name, ">")
}

// element returns the level of the element's children.
func (w *dumper) element(level int, space, name string, attrs [][2]string) int {
	w.line(level, "<", strings.TrimPrefix(space+" ", " "), name, ">")
	slices.SortFunc(attrs, func(a, b [2]string) int {
		return slices.Compare(utf16.Encode([]rune(a[0])), utf16.Encode([]rune(b[0])))
	})
	for _, a := range attrs {
		w.line(level+1, a[0], `="`, a[1], `"`)
	}
	if space == "" && name == "template" {
		w.line(level+1, "content")
		return level + 2
	}
	return level + 1
}

var (
	spaceLabels     = map[string]string{tree.SVGNamespace: "svg", tree.MathMLNamespace: "math"}
	namespacedAttrs = strings.Fields(`xlink:actuate xlink:arcrole xlink:href xlink:role xlink:show xlink:title
		xlink:type xml:lang xml:space xmlns:xlink`)
)

func dump(doc *tree.Document, from tree.ID) string {
	var w dumper
	w.children(doc, from, 0)
	return w.String()
}

func (w *dumper) children(doc *tree.Document, parent tree.ID, level int) {
	for n := doc.FirstChild(parent); n != tree.None; n = doc.NextSibling(n) {
		if d, ok := doc.Doctype(); ok && d.Before == n {
			w.doctype(d.Name, d.Public, d.System)
		}
		switch doc.Kind(n) {
		case tree.TextNode:
			w.line(level, `"`, doc.Data(n), `"`)
		case tree.CommentNode:
			w.line(level, "<!-- ", doc.Data(n), " -->")
		default:
			space := spaceLabels[doc.Namespace(n)]
			var attrs [][2]string
			for a, end := doc.Attrs(n); a < end; a++ {
				name := doc.AttrLocalName(a)
				if space != "" && slices.Contains(namespacedAttrs, name) {
					name = strings.Replace(name, ":", " ", 1)
				}
				attrs = append(attrs, [2]string{name, doc.AttrValue(a)})
			}
			w.children(doc, n, w.element(level, space, doc.LocalName(n), attrs))
		}
	}
}

// dumpOracle dumps the tree that x/net/html builds.
func dumpOracle(src string, opts Options) (string, error) {
	root, err := xhtml.ParseWithOptions(strings.NewReader(src), xhtml.ParseOptionEnableScripting(opts.Scripting))
	if err != nil {
		return "", err
	}
	var w dumper
	w.oracleChildren(root, 0)
	return w.String(), nil
}

func (w *dumper) oracleChildren(parent *xhtml.Node, level int) {
	for n := range parent.ChildNodes() {
		var attrs [][2]string
		for _, a := range n.Attr {
			attrs = append(attrs, [2]string{strings.TrimPrefix(a.Namespace+" ", " ") + a.Key, a.Val})
		}
		switch n.Type {
		case xhtml.DoctypeNode:
			ids := map[string]string{}
			for _, a := range attrs {
				ids[a[0]] = a[1]
			}
			w.doctype(n.Data, ids["public"], ids["system"])
		case xhtml.TextNode:
			w.line(level, `"`, n.Data, `"`)
		case xhtml.CommentNode:
			w.line(level, "<!-- ", n.Data, " -->")
		default:
			w.oracleChildren(n, w.element(level, n.Namespace, n.Data, attrs))
		}
	}
}
