package render

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skitter/skitter/selector/internal/tree"
)

// Text returns the words that a reader sees in top, with one space wherever
// the source has whitespace, a <br> or the edge of a block. A script or style
// inside top is skipped; one that is top keeps its spacing, being code.
func Text(d *tree.Document, top tree.ID) string {
	if isCode(d.LocalName(top)) {
		return strings.TrimSpace(d.Text(top))
	}
	var w words
	for n, end := top+1, d.End(top); n < end; {
		next := n + 1
		switch d.Kind(n) {
		case tree.TextNode:
			w.add(d.Data(n))
		case tree.ElementNode:
			if name := d.LocalName(n); isCode(name) {
				next = d.End(n)
			} else if isBlock(name) {
				w.gap = true
			}
		}
		for done := n; !w.gap && next < end && d.End(done) == next; done = d.Parent(done) {
			w.gap = isBlock(d.LocalName(done))
		}
		n = next
	}
	if w.joined.Len() == 0 {
		return w.only
	}
	return w.joined.String()
}

// words joins runs of text. While there is only one, it copies nothing.
type words struct {
	only   string
	joined strings.Builder
	gap    bool
}

func (w *words) add(text string) {
	start, end := 0, 0 // of a run of words that single spaces already separate
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		if ' ' < r && r < utf8.RuneSelf || !unicode.IsSpace(r) {
			if i > end && (end == start || text[end:i] != " ") {
				w.addRun(text[start:end])
				w.gap, start = true, i
			}
			end = i + size
		}
		i += size
	}
	w.addRun(text[start:end])
	w.gap = w.gap || end < len(text)
}

func (w *words) addRun(run string) {
	switch {
	case run == "":
		return
	case w.only == "":
		w.only = run
	default:
		if w.joined.Len() == 0 {
			w.joined.Grow(2 * (len(w.only) + len(run)))
			w.joined.WriteString(w.only)
		}
		if w.gap {
			w.joined.WriteByte(' ')
		}
		w.joined.WriteString(run)
	}
	w.gap = false
}

func isCode(name string) bool { return name == "script" || name == "style" }

func isBlock(name string) bool {
	switch name {
	case "address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "dialog",
		"dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5",
		"h6", "head", "header", "hgroup", "hr", "legend", "li", "listing", "main", "menu", "nav", "ol", "optgroup",
		"option", "p", "plaintext", "pre", "search", "section", "summary", "table", "tbody", "td", "tfoot", "th",
		"thead", "title", "tr", "ul", "xmp":
		return true
	}
	return false
}
