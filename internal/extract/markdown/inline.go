package markdown

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/internal/extract/convert"
)

func (c *converter) inline(id tree.ID, name string) {
	switch name {
	case "br":
		if c.line.addBreak() {
			c.endBlock()
		}
	case "b", "strong":
		c.marked(id, mark{open: strong, close: strong})
	case "i", "em":
		c.marked(id, mark{open: emphasis, close: emphasis})
	case "s", "del", "strike":
		c.marked(id, mark{open: struck, close: struck})
	case "sub", "sup":
		c.marked(id, mark{open: "<" + name + ">", close: "</" + name + ">"})
	case "code", "kbd", "samp", "tt":
		c.code(id)
	case "math":
		c.line.addCode(cmp.Or(c.doc.Attr(id, "alttext"), c.rawText(id)))
	case "a":
		c.link(id)
	case "img":
		c.image(id)
	default:
		c.children(id)
	}
}

func (c *converter) marked(id tree.ID, m mark) {
	pushed := c.line.push(m)
	c.children(id)
	if pushed {
		c.line.pop()
	}
}

func (c *converter) code(id tree.ID) {
	if first := c.doc.FirstChild(id); first != tree.None && c.doc.LocalName(first) == "pre" {
		c.children(id)
		return
	}
	c.line.addCode(c.rawText(id))
}

func (c *converter) link(id tree.ID) {
	if c.isPermalink(id) {
		return
	}
	href := c.doc.Attr(id, "href")
	if url := c.destination(href); url != "" && (!c.inHeading || !strings.HasPrefix(href, "#")) {
		c.marked(id, mark{open: linkOpen, close: "](" + url + ")"})
	} else {
		c.children(id)
	}
}

// isPermalink reports whether a link is the sign that generators put beside a heading, such as "¶".
func (c *converter) isPermalink(id tree.ID) bool {
	if c.doc.End(id)-id > 4 || !strings.Contains(c.doc.Attr(id, "href"), "#") {
		return false
	}
	text := strings.TrimSpace(c.doc.Text(id))
	return text != "" && strings.TrimFunc(text, func(r rune) bool {
		return strings.ContainsRune("¶#§🔗", r) || unicode.In(r, unicode.Cf, unicode.Co)
	}) == ""
}

func (c *converter) image(id tree.ID) {
	if c.doc.Attr(id, "width") == "1" || c.doc.Attr(id, "height") == "1" { // it counts visits
		return
	}
	attr := func(name string) string { return c.doc.Attr(id, name) }
	if url := cmp.Or(c.destination(convert.ImageURL(attr)), c.destination(attr("src"))); url != "" {
		alt := strings.Join(strings.Fields(attr("alt")), " ")
		c.line.addImage("![" + string(appendEscaped(nil, alt, false)) + "](" + url + ")")
	}
}

// maxDestination is the length in bytes of the longest address that is written.
const maxDestination = 4096

var destinationEscapes = strings.NewReplacer(" ", "%20", "\n", "", "\r", "", "\t", "", "<", "%3C", ">", "%3E", "`", "%60", `\`, `\\`, "(", `\(`, ")", `\)`)

// destination returns href as it stands in a link, or "" if it leads nowhere or would run a script.
func (c *converter) destination(href string) string {
	if href = strings.TrimSpace(href); href == "" {
		return ""
	}
	if c.Resolve != nil {
		var err error
		if href, err = c.Resolve(href); err != nil {
			return ""
		}
	}
	if len(href) > maxDestination {
		return ""
	}
	href = destinationEscapes.Replace(href)
	scheme, _, _ := strings.Cut(href, ":")
	switch strings.ToLower(scheme) {
	case "javascript", "vbscript", "data", "blob", "about":
		return ""
	}
	if strings.ContainsFunc(href, unicode.IsControl) {
		return ""
	}
	if strings.Contains(href, ";") { // "&copy;" would be read as a character
		href = strings.ReplaceAll(href, "&", "&amp;")
	}
	return href
}
