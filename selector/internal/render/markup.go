// Package render writes a part of a tree as markup or as readable text. It
// follows the tree's links rather than recursing, so depth costs no stack.
package render

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

var (
	htmlText      = strings.NewReplacer("&", "&amp;", "\u00a0", "&nbsp;", "<", "&lt;", ">", "&gt;")
	htmlAttribute = strings.NewReplacer("&", "&amp;", "\u00a0", "&nbsp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
	xmlText       = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	xmlAttribute  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\r", "&#13;", "\n", "&#10;", "\t", "&#9;")
)

type writer struct {
	strings.Builder
	doc       *query.Document
	top       tree.ID
	scripting bool
}

// Markup returns top and all inside it: HTML as the HTML Standard serialises
// it, given the flag that it was parsed with, and XML with the declarations
// that it needs to stand alone.
func Markup(d *query.Document, top tree.ID, scripting bool) string {
	w := writer{doc: d, top: top, scripting: scripting}
	for n := top; n < d.End(top); n++ {
		w.open(n)
		for done := n; done >= top && d.End(done) == n+1; done = d.Parent(done) {
			if d.Kind(done) == tree.ElementNode && !w.isVoid(done) {
				w.write("</", d.QualifiedName(query.At(done)), ">")
			}
		}
	}
	return w.String()
}

func (w *writer) write(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

func (w *writer) open(n tree.ID) {
	d := w.doc
	switch d.Kind(n) {
	case tree.ElementNode:
		w.startTag(n)
	case tree.CommentNode:
		w.write("<!--", d.Data(n), "-->")
	case tree.ProcInstNode:
		w.write("<?", strings.TrimSuffix(d.LocalName(n)+" "+d.Data(n), " "), "?>")
	case tree.TextNode:
		switch {
		case !d.IsHTML():
			w.write(xmlText.Replace(d.Data(n)))
		case w.isRawText(d.Parent(n)):
			w.write(d.Data(n))
		default:
			w.write(htmlText.Replace(d.Data(n)))
		}
	}
}

func (w *writer) startTag(n tree.ID) {
	d := w.doc
	w.write("<", d.QualifiedName(query.At(n)))
	if !d.IsHTML() {
		_, own := d.Declarations(n)
		for _, declared := range own {
			w.declaration(declared.Prefix, declared.URI)
		}
		if n == w.top {
			w.inheritedDeclarations()
		}
	}
	for a, end := d.Attrs(n); a < end; a++ {
		w.attribute(a)
	}
	if !d.IsHTML() && w.isVoid(n) {
		w.write("/")
	}
	w.write(">")
}

func (w *writer) attribute(a tree.AttrID) {
	escape := xmlAttribute
	if w.doc.IsHTML() {
		escape = htmlAttribute
	}
	w.write(" ", w.doc.QualifiedName(query.AttributeAt(w.top, a)), `="`, escape.Replace(w.doc.AttrValue(a)), `"`)
}

func (w *writer) declaration(prefix, uri string) {
	w.write(" ", strings.TrimSuffix("xmlns:"+prefix, ":"), `="`, xmlAttribute.Replace(uri), `"`)
}

// inheritedDeclarations binds the prefixes that are used inside top but declared above it.
func (w *writer) inheritedDeclarations() {
	d, seen := w.doc, map[string]bool{"xml": true, "xmlns": true}
	declare := func(prefix, uri string) {
		if !seen[prefix] && uri != "" {
			w.declaration(prefix, uri)
		}
		seen[prefix] = true
	}
	hiddenUntil := map[string]tree.ID{} // the end of the element that declares the prefix
	for n := w.top; n < d.End(w.top); n++ {
		_, own := d.Declarations(n)
		for _, declared := range own {
			hiddenUntil[declared.Prefix] = max(hiddenUntil[declared.Prefix], d.End(n))
		}
		if d.Kind(n) == tree.ElementNode && n >= hiddenUntil[d.Prefix(n)] {
			declare(d.Prefix(n), d.Namespace(n))
		}
		for a, end := d.Attrs(n); a < end; a++ {
			if prefix := d.AttrPrefix(a); prefix != "" && n >= hiddenUntil[prefix] {
				declare(prefix, d.AttrNamespace(a))
			}
		}
	}
}

// isVoid reports whether the element n is written without an end tag.
func (w *writer) isVoid(n tree.ID) bool {
	if !w.doc.IsHTML() {
		return w.doc.FirstChild(n) == tree.None
	}
	switch w.doc.LocalName(n) {
	case "area", "base", "basefont", "bgsound", "br", "col", "embed", "frame", "hr", "img", "input",
		"keygen", "link", "meta", "param", "source", "track", "wbr":
		return w.doc.Namespace(n) == ""
	}
	return false
}

func (w *writer) isRawText(n tree.ID) bool {
	switch w.doc.LocalName(n) {
	case "script", "style", "xmp", "iframe", "noembed", "noframes", "plaintext":
		return w.doc.Namespace(n) == ""
	case "noscript":
		return w.scripting && w.doc.Namespace(n) == ""
	}
	return false
}
