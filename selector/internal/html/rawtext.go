package html

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

// insertRaw inserts the element of the current start tag with all its content,
// which is text, and reads its end tag. This stands in for the "text" insertion mode.
func (p *parser) insertRaw(e tree.Escaping) {
	tag, id := p.tok.tag, p.insertVoid()
	if tag == tagTextarea {
		p.pos += leadingNewline(p.src[p.pos:])
	}
	text := p.src[p.pos:]
	if tag == tagScript {
		text = text[:scriptEnd(text)]
	} else {
		text = text[:rawTextEnd(text, ruleNames[tag])]
	}
	if text != "" {
		p.draft.Text(id, p.replaceNULs(text), e)
	}
	p.pos += len(text)
	if p.pos < len(p.src) {
		p.scanEndTag()
	}
}

// restAsText handles all the remaining input as one text token.
func (p *parser) restAsText(e tree.Escaping) {
	if rest := p.src[p.pos:]; rest != "" {
		p.pos = len(p.src)
		p.tok.kind, p.tok.text, p.tok.escaping = textToken, p.replaceNULs(rest), e
		p.textInBody()
	}
}

// startsName reports whether s starts with name and then something that ends a tag's name.
func startsName(s, name string) bool {
	return len(s) > len(name) && classes[s[len(name)]]&endsTagName != 0 && hasPrefixFold(s, name)
}

func startsEndTag(s, name string) bool { return strings.HasPrefix(s, "</") && startsName(s[2:], name) }

func rawTextEnd(s, name string) int {
	i := indexFrom(s, 0, '<')
	for i < len(s) && !startsEndTag(s[i:], name) {
		i = indexFrom(s, i+1, '<')
	}
	return i
}

func scriptEnd(s string) int {
	for i := indexFrom(s, 0, '<'); i < len(s); i = indexFrom(s, i+1, '<') {
		if strings.HasPrefix(s[i:], "<!--") {
			i = escapeEnd(s, i+len("<!--"))
		}
		if i == len(s) || startsEndTag(s[i:], "script") {
			return i
		}
	}
	return len(s)
}

// escapeEnd follows a script from after "<!--" to the ">" of "-->" or to the
// script's end tag. In there, "<script>" hides the next "</script>".
func escapeEnd(s string, i int) int {
	nested := false
	for ; i < len(s); i++ {
		switch {
		case s[i] == '>' && s[i-2:i] == "--":
			return i
		case s[i] != '<':
		case startsName(s[i+1:], "script"):
			nested = true
		case startsEndTag(s[i:], "script"):
			if !nested {
				return i
			}
			nested = false
		}
	}
	return i
}
