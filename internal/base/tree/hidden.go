package tree

import "strings"

// IsHidden reports whether the markup says that a reader sees nothing of the element n:
// it is code, a template or a fallback for other browsers, or has the hidden attribute or
// an inline style that hides it.
// Style sheets are not read. In XML only scripts and styles are hidden.
func (d *Document) IsHidden(n ID) bool {
	name := d.LocalName(n)
	switch name {
	case "":
		return false
	case "script", "style":
		return true
	case "template": // one with a shadow root is shown in its parent's place
		return d.html && d.Attr(n, "shadowrootmode") == ""
	case "datalist", "iframe", "noembed", "noframes", "noscript", "rp", "audio", "video":
		return d.html
	case "title", "desc", "metadata":
		if d.html && d.Namespace(n) == SVGNamespace {
			return true
		}
	}
	var isMarked, isOpen bool
	var display string
	for a, end := d.Attrs(n); a < end && d.html; a++ {
		switch d.AttrLocalName(a) {
		case "hidden": // until-found is a folded section, which a search opens
			isMarked = !strings.EqualFold(d.AttrValue(a), "until-found")
		case "open":
			isOpen = true
		case "style":
			style := d.AttrValue(a)
			if visibility := Style(style, "visibility"); visibility == "hidden" || visibility == "collapse" {
				return true
			}
			display = Style(style, "display")
		}
	}
	if display != "" { // it overrides the browser's own style sheet
		return display == "none"
	}
	return isMarked || name == "dialog" && d.html && !isOpen
}

// Style returns the value that a style attribute gives a property, in lower case, or "".
func Style(style, property string) (value string) {
	for declaration := range strings.SplitSeq(style, ";") {
		name, rest, _ := strings.Cut(declaration, ":")
		if strings.EqualFold(strings.TrimSpace(name), property) {
			rest, _, _ = strings.Cut(rest, "!") // !important
			value = strings.ToLower(strings.TrimSpace(rest))
		}
	}
	return value
}
