package tree

// Node is a node together with its Document.
type Node struct {
	Doc *Document
	ID  ID
}

// Attr returns the value of the attribute of n that has this local name, or "".
func (d *Document) Attr(n ID, name string) string {
	for a, end := d.Attrs(n); a < end; a++ {
		if d.AttrLocalName(a) == name {
			return d.AttrValue(a)
		}
	}
	return ""
}

// IsBlock reports whether a browser parts the HTML element of this name from the text around it.
func IsBlock(name string) bool {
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

// IsUnread reports whether the text inside the HTML element of this name is no
// part of what a page says: code, a fallback, or the choices of a control.
func IsUnread(name string) bool {
	switch name {
	case "annotation", "annotation-xml", "audio", "canvas", "datalist", "embed", "head", "iframe", "noembed", "noframes",
		"object", "rp", "script", "select", "style", "svg", "textarea", "title", "video":
		return true
	}
	return false
}
