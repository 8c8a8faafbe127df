package html

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

func (p *parser) inTable() bool {
	switch _, end := p.tags(); {
	case p.tok.kind == textToken:
		p.textInTable()
	case p.tok.kind == startToken:
		return p.startInTable()
	case p.tok.kind == eofToken, end == tagTemplate:
		return p.inBody()
	case end == tagTable:
		p.closeTable()
	case !p.strayInTable(end):
		p.fosterToken()
	}
	return true
}

// strayInTable reports whether an end tag that has closed nothing so far is to be ignored.
func (p *parser) strayInTable(end tree.Name) bool {
	return end == tagBody || end == tagHTML || p.names[end].traits.has(tablePart)
}

// fosterToken handles the token as in the body, with what it inserts going before the table.
func (p *parser) fosterToken() {
	p.fostering = true
	p.inBody()
	p.fostering = false
}

// textInTable stands in for the mode "in table text": a run of text is one token already.
func (p *parser) textInTable() {
	if e := p.current(); !e.traits.has(fosters) && e.tag != tagTemplate {
		p.fosterToken()
		return
	}
	if strings.HasPrefix(p.src[p.pos:], emptyEndTag) {
		p.joinText()
	}
	p.dropNULs()
	if isBlank(p.decodeText()) {
		p.insertText(p.tok.text, tree.Literal)
	} else {
		p.fosterToken()
	}
}

// joinText extends the current text across any "</>".
func (p *parser) joinText() {
	var text strings.Builder
	text.WriteString(p.decodeText())
	for strings.HasPrefix(p.src[p.pos:], emptyEndTag) {
		p.pos += len(emptyEndTag)
		if s := p.src[p.pos:]; s != "" && (s[0] != '<' || !startsMarkup(s)) {
			p.scanText()
			text.WriteString(p.decodeText())
		}
	}
	p.tok.text = text.String()
}

func (p *parser) startInTable() bool {
	switch tag := p.tok.tag; {
	case p.names[tag].traits.has(tablePart):
		return p.startTablePart(tag)
	case tag == tagTable:
		return !p.closeTable()
	case tag == tagStyle, tag == tagScript, tag == tagTemplate:
		p.startHeadContent()
	case tag == tagInput && p.attrIs(attrType, "hidden"):
		p.insertVoid()
	case tag == tagForm:
		if !p.inAnyTemplate() && p.form == tree.Root {
			p.form = p.insertVoid()
			p.draft.OpenForm(p.tok.attrs)
		}
	default:
		p.fosterToken()
	}
	return true
}

func (p *parser) startTablePart(tag tree.Name) bool {
	p.clearTo(tagTable)
	switch tag {
	case tagCol:
		p.insertImplied(tagColgroup)
		return p.again(inColumnGroup)
	case tagTd, tagTh, tagTr:
		p.insertImplied(tagTbody)
		return p.again(inTableBody)
	case tagCaption:
		p.pushMarker()
		p.mode = inCaption
	case tagColgroup:
		p.mode = inColumnGroup
	default:
		p.mode = inTableBody
	}
	p.insert()
	return true
}

func (p *parser) closeTable() bool {
	closed := p.closeIfOpen(p.inTableScope(tagTable))
	if closed {
		p.resetMode()
	}
	return closed
}

// closePart closes the innermost of tags that is in table scope, switches to
// the mode next and reports true. If there is none, it does nothing.
func (p *parser) closePart(next mode, tags ...tree.Name) bool {
	if !p.closeIfOpen(p.inTableScope(tags...)) {
		return false
	}
	if p.mode == inCaption || p.mode == inCell {
		p.clearToMarker()
	}
	p.mode = next
	return true
}

func (p *parser) inCaption() bool {
	switch start, end := p.tags(); {
	case end == tagCaption:
		p.closePart(inTable, tagCaption)
	case p.names[start].traits.has(tablePart), end == tagTable:
		return !p.closePart(inTable, tagCaption)
	case !p.strayInTable(end):
		return p.inBody()
	}
	return true
}

func (p *parser) inColumnGroup() bool {
	switch start, end := p.tags(); {
	case p.insertBlanks(), end == tagCol:
	case start == tagHTML, start == tagTemplate, end == tagTemplate, p.tok.kind == eofToken:
		return p.inBody()
	case start == tagCol:
		p.insertVoid()
	case p.current().tag == tagColgroup:
		p.pop()
		p.mode = inTable
		return end == tagColgroup
	case p.tok.kind == textToken:
		p.insertText(onlyBlanks(p.tok.text), tree.Literal)
	}
	return true
}

func isSection(tag tree.Name) bool { return tag == tagTbody || tag == tagThead || tag == tagTfoot }

func (p *parser) inTableBody() bool {
	switch start, end := p.tags(); {
	case start == tagTr:
		p.clearTo(tagTbody, tagThead, tagTfoot)
		p.insert()
		p.mode = inRow
	case start == tagTd, start == tagTh:
		p.clearTo(tagTbody, tagThead, tagTfoot)
		p.insertImplied(tagTr)
		return p.again(inRow)
	case isSection(end):
		p.closePart(inTable, end)
	case p.names[start].traits.has(tablePart), end == tagTable:
		return !p.closePart(inTable, tagTbody, tagThead, tagTfoot)
	default:
		return p.inTable()
	}
	return true
}

func (p *parser) inRow() bool {
	switch start, end := p.tags(); {
	case start == tagTd, start == tagTh:
		p.clearTo(tagTr)
		p.insert()
		p.pushMarker()
		p.mode = inCell
	case end == tagTr:
		p.closePart(inTableBody, tagTr)
	case p.names[start].traits.has(tablePart), end == tagTable, isSection(end) && p.inTableScope(end) != 0:
		return !p.closePart(inTableBody, tagTr)
	default:
		return p.inTable()
	}
	return true
}

func (p *parser) inCell() bool {
	switch start, end := p.tags(); {
	case end == tagTd, end == tagTh:
		p.closePart(inRow, end)
	case p.names[start].traits.has(tablePart):
		return !p.closePart(inRow, tagTd, tagTh)
	case p.names[end].traits.has(fosters):
		return p.inTableScope(end) == 0 || !p.closePart(inRow, tagTd, tagTh)
	case !p.strayInTable(end):
		return p.inBody()
	}
	return true
}
