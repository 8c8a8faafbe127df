// Package markdown writes parsed HTML as CommonMark, with GitHub's tables and
// strikethrough. It reads only the tree that it is given.
//
// Whatever the page holds, its text stays text: rendering the result gives the
// same words, and the only HTML in it is <br>, <sub> and <sup>. Time and output
// grow in proportion to the input.
package markdown

import (
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector"
)

// Options adjust a conversion. The zero value is ready to use.
type Options struct {
	// Resolve makes the address of a link or image absolute. One that it refuses is left out.
	Resolve func(href string) (string, error)
	// Skip reports the descendants to leave out. If it is nil, they are those that a browser does not show.
	Skip func(tree.ID) bool
}

// maxDepth is how many levels of elements keep their structure. Deeper ones give only their text.
const maxDepth = 512

// Of returns the Markdown of the first match. One that is no node, such as a string in JSON, is read as HTML.
func Of(match selector.Selection, resolve func(href string) (string, error)) string {
	n, ok := match.Node()
	if !ok {
		n, ok = selector.ParseHTML(match.Text()).Node()
	}
	if !ok {
		return ""
	}
	if !n.Doc.IsHTML() && n.Doc.End(n.ID) <= n.ID+2 { // a feed holds its HTML as text
		return Of(selector.ParseHTML(n.Doc.Text(n.ID)), resolve)
	}
	return From(n, Options{Resolve: resolve})
}

// From returns the Markdown of n and all inside it, without a final line break.
func From(n tree.Node, o Options) string {
	c := converter{doc: n.Doc, Options: o, out: &blocks{}}
	if c.Skip == nil {
		c.Skip = c.doc.IsHidden
	}
	c.node(n.ID)
	c.endBlock()
	return c.out.text.String()
}

// Heading returns plain text as a heading of the first level.
func Heading(text string) string {
	var l line
	l.addText(text)
	return heading(1, strings.Join(l.take(), " "))
}

type converter struct {
	Options
	doc       *tree.Document
	depth     int
	line      line    // the paragraph so far
	out       *blocks // the blocks before it
	inHeading bool
}

// skips reports whether a descendant is left out.
func (c *converter) skips(id tree.ID) bool {
	return c.Skip(id) || tree.IsUnread(c.doc.LocalName(id))
}

func (c *converter) children(id tree.ID) {
	for child := id + 1; child < c.doc.End(id); child = c.doc.End(child) {
		if !c.skips(child) {
			c.node(child)
		}
	}
}

func (c *converter) node(id tree.ID) {
	switch kind := c.doc.Kind(id); {
	case kind == tree.TextNode:
		c.line.addText(c.doc.Data(id))
	case kind != tree.ElementNode && kind != tree.DocumentNode:
	case c.depth >= maxDepth:
		c.line.addText(c.rawText(id))
	default:
		c.depth++
		if name := c.doc.LocalName(id); tree.IsBlock(name) && name != "br" {
			c.endBlock()
			c.block(id, name)
			c.endBlock()
		} else {
			c.inline(id, name)
		}
		c.depth--
	}
}

func (c *converter) endBlock() {
	if lines := c.line.take(); len(lines) > 0 {
		c.out.addParagraph(lines)
	}
}

func (c *converter) block(id tree.ID, name string) {
	if c.out.joiner != "" {
		c.blockInLine(id, name)
		return
	}
	switch name {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		c.inHeading = true
		if text := c.oneLine(id, " "); text != "" {
			c.out.add(heading(int(name[1]-'0'), text))
		}
		c.inHeading = false
	case "pre", "listing", "xmp", "plaintext":
		c.codeBlock(id)
	case "ul", "ol", "menu", "dir":
		c.list(id, name == "ol")
	case "li":
		c.within(id, "- ")
	case "blockquote":
		c.within(id, "> ")
	case "table":
		c.table(id)
	case "td":
		if !c.isLineNumber(id) {
			c.children(id)
		}
	case "hr":
		c.out.addRule()
	case "dt", "summary":
		c.term(id)
	default:
		switch class := c.doc.Attr(id, "class"); { // as generators of documentation write a note or a warning
		case hasClass(class, "admonition"):
			c.within(id, "> ")
		case hasClass(class, "admonition-title"):
			c.term(id)
		default:
			c.children(id)
		}
	}
}

// blockInLine writes a block where Markdown allows none: in a heading or a table's cell.
func (c *converter) blockInLine(id tree.ID, name string) {
	if name == "pre" {
		for text := range strings.Lines(c.rawText(id)) {
			c.line.addCode(text)
			c.endBlock()
		}
		return
	}
	c.children(id)
}

// oneLine returns the content of an element with joiner between its lines.
func (c *converter) oneLine(id tree.ID, joiner string) string {
	outer := c.out
	c.out = &blocks{joiner: joiner}
	c.children(id)
	c.endBlock()
	text := c.out.text.String()
	c.out = outer
	return text
}

func heading(level int, text string) string {
	if before := strings.TrimRight(text, "#"); before != text && strings.HasSuffix(before, " ") { // or they would close the heading
		text = before + `\` + text[len(before):]
	}
	return "######"[:level] + " " + text
}

// term writes what a definition or a folded section is about. Generators of documentation call a signature "sig".
func (c *converter) term(id tree.ID) {
	if hasClass(c.doc.Attr(id, "class"), "sig") {
		c.line.addCode(c.rawText(id))
		return
	}
	c.marked(id, mark{open: strong, close: strong})
}

func (c *converter) within(id tree.ID, marker string) {
	nested := c.out.open(marker)
	c.children(id)
	c.endBlock()
	if nested {
		c.out.close()
	}
}

func (c *converter) list(id tree.ID, ordered bool) {
	number := 1
	if start, err := strconv.Atoi(c.doc.Attr(id, "start")); err == nil && start >= 0 && start < 1e8 { // a marker has up to 9 digits
		number = start
	}
	c.out.tight = c.out.inItem() && (!ordered || number == 1) // only such a list can interrupt a paragraph
	for child := id + 1; child < c.doc.End(id); child = c.doc.End(child) {
		if c.skips(child) {
			continue
		}
		if c.doc.LocalName(child) != "li" {
			c.out.tight = c.out.tight && c.doc.Kind(child) != tree.ElementNode && strings.TrimSpace(c.doc.Data(child)) == ""
			c.node(child)
			continue
		}
		c.endBlock()
		marker, written := "- ", c.out.text.Len()
		if ordered {
			marker = strconv.Itoa(number) + ". "
		}
		c.within(child, marker)
		if c.out.text.Len() > written {
			c.out.tight = true
			number++
		}
	}
	c.out.tight = false
}

func hasClass(classes, class string) bool {
	for name := range strings.FieldsSeq(classes) {
		if name == class {
			return true
		}
	}
	return false
}
