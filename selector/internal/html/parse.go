// Package html parses HTML as the HTML Standard says.
package html

import (
	"strings"

	xhtml "golang.org/x/net/html"

	"github.com/skitter/skitter/selector/internal/tree"
)

// Options changes how a page is parsed.
type Options struct {
	// Scripting makes the content of noscript elements text, as in a browser that runs scripts.
	Scripting bool
}

// Parse returns the tree of src, which is UTF-8 and at most tree.MaxSource long.
func Parse(src string, opts Options) *tree.Document {
	d := tree.NewHTMLDraft(src, tree.NewVocabulary([]string{""}))
	spaces := map[string]tree.Space{"svg": tree.SVGSpace, "math": tree.MathMLSpace}
	var add func(parent tree.ID, from *xhtml.Node)
	add = func(parent tree.ID, from *xhtml.Node) {
		for n := range from.ChildNodes() {
			switch n.Type {
			case xhtml.TextNode:
				d.Text(parent, n.Data, tree.Literal)
			case xhtml.CommentNode:
				d.Comment(parent, n.Data)
			case xhtml.ElementNode:
				first := d.NextAttr()
				for _, a := range n.Attr {
					d.AddAttr(d.Intern(strings.TrimPrefix(a.Namespace+":"+a.Key, ":")), 0, 0)
					d.SetAttrValue(d.NextAttr()-1, a.Val)
				}
				add(d.Element(parent, d.Intern(n.Data), spaces[n.Namespace], tree.AttrRange{First: first, End: d.NextAttr()}), n)
			}
		}
	}
	if root, err := xhtml.ParseWithOptions(strings.NewReader(src), xhtml.ParseOptionEnableScripting(opts.Scripting)); err == nil {
		add(tree.Root, root)
	}
	return d.Finish()
}
