package markdown

import (
	"cmp"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

func (c *converter) codeBlock(id tree.ID) {
	text := strings.TrimRight(strings.ReplaceAll(c.rawText(id), "\r", ""), " \t\n")
	if text = strings.TrimLeft(text, "\n"); text == "" {
		return
	}
	fence := strings.Repeat("`", max(3, longestRun(text, '`')+1))
	c.out.add(fence + c.language(id) + "\n" + text + "\n" + fence)
}

// rawText returns the text of an element with its spacing. Highlighters often
// make each line a block, and put its number beside it.
func (c *converter) rawText(top tree.ID) string {
	var text []byte
	endLine := func(id tree.ID) {
		if len(text) > 0 && text[len(text)-1] != '\n' && tree.IsBlock(c.doc.LocalName(id)) {
			text = append(text, '\n')
		}
	}
	for id := top + 1; id < c.doc.End(top); {
		next := id + 1
		switch name := c.doc.LocalName(id); {
		case c.skips(id) || name == "button" || c.isLineNumber(id) || name == "a" && c.isPermalink(id):
			next = c.doc.End(id)
		case c.doc.Kind(id) == tree.TextNode:
			text = append(text, c.doc.Data(id)...)
		case name == "br":
			text = append(text, '\n')
		default:
			endLine(id)
		}
		for done := id; done != top && c.doc.End(done) == next; done = c.doc.Parent(done) {
			endLine(done)
		}
		id = next
	}
	return string(text)
}

func (c *converter) isLineNumber(id tree.ID) bool {
	for class := range strings.FieldsSeq(c.doc.Attr(id, "class")) {
		switch class {
		case "linenos", "lineno", "lnt", "ln", "line-number", "line-numbers-rows", "rouge-gutter":
			return true
		case "gutter":
			return c.doc.LocalName(id) == "td"
		}
	}
	return false
}

// language returns the language of a <pre>, which highlighters name on its
// <code>, on itself or on a wrapper close by.
func (c *converter) language(pre tree.ID) string {
	for id := pre + 1; id < min(c.doc.End(pre), pre+4); id++ {
		if name := c.languageOf(id); name != "" && c.doc.LocalName(id) == "code" {
			return name
		}
	}
	for id, steps := pre, 0; id > tree.Root && steps < 3 && c.doc.LocalName(id) != "body"; id, steps = c.doc.Parent(id), steps+1 {
		if name := c.languageOf(id); name != "" {
			return name
		}
	}
	return ""
}

var languagePrefixes = [...]string{"language-", "lang-", "highlight-source-", "highlight-", "mw-highlight-lang-", "brush:", "sourceCode"}

func (c *converter) languageOf(id tree.ID) string {
	name := cmp.Or(c.doc.Attr(id, "data-language"), c.doc.Attr(id, "data-lang"))
	classes := " " + c.doc.Attr(id, "class")
	for _, prefix := range languagePrefixes {
		if _, after, found := strings.Cut(classes, " "+prefix); found && name == "" {
			name, _, _ = strings.Cut(strings.TrimSpace(after), " ")
		}
	}
	name = strings.ToLower(strings.TrimSuffix(name, ";"))
	if name == "default" || name == "none" || len(name) > 32 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return name
}

func codeSpan(text string) string {
	fence := strings.Repeat("`", longestRun(text, '`')+1)
	if text[0] == '`' || text[len(text)-1] == '`' {
		text = " " + text + " "
	}
	return fence + text + fence
}

func longestRun(text string, c byte) (longest int) {
	run := 0
	for i := range len(text) {
		run++
		if text[i] != c {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
