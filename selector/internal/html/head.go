package html

import "github.com/skitter/skitter/internal/base/tree"

func (p *parser) initial() bool {
	if _, all := p.cutBlanks(); all {
		return true
	}
	if p.tok.kind != doctypeToken {
		p.quirks = true
		return p.again(beforeHTML)
	}
	d := parseDoctype(p.tok.text)
	p.draft.SetDoctype(d.name, d.public, d.system)
	p.quirks, p.mode = d.quirks(), beforeHTML
	return true
}

// strayBeforeBody reports whether the token is an end tag that implies no body.
func (p *parser) strayBeforeBody() bool {
	_, end := p.tags()
	return end != tree.NoName && end != tagBody && end != tagHTML && end != tagBr
}

func (p *parser) beforeHTML() bool {
	start, end := p.tags()
	switch _, all := p.cutBlanks(); {
	case all, end != tagHead && p.strayBeforeBody():
	case start == tagHTML:
		p.insert()
		p.mode = beforeHead
	default:
		p.insertImplied(tagHTML)
		return p.again(beforeHead)
	}
	return true
}

func (p *parser) beforeHead() bool {
	start, end := p.tags()
	switch _, all := p.cutBlanks(); {
	case all, end != tagHead && p.strayBeforeBody():
	case start == tagHTML:
		p.startInBody()
	case start == tagHead:
		p.head, p.mode = p.insert(), inHead
	default:
		p.head = p.insertImplied(tagHead)
		return p.again(inHead)
	}
	return true
}

func (p *parser) inHead() bool {
	switch start, end := p.tags(); {
	case p.insertBlanks(), start == tagHead:
	case start == tagHTML:
		p.startInBody()
	case p.names[start].traits.has(headContent):
		p.startHeadContent()
	case start == tagNoscript && p.scripting:
		p.insertRaw(tree.Literal)
	case start == tagNoscript:
		p.insert()
		p.mode = inHeadNoscript
	case end == tagHead:
		p.pop()
		p.mode = afterHead
	case end == tagTemplate:
		p.endTemplate()
	case !p.strayBeforeBody():
		p.pop()
		return p.again(afterHead)
	}
	return true
}

func (p *parser) startHeadContent() {
	switch p.tok.tag {
	case tagTitle:
		p.insertRaw(tree.HTMLText)
	case tagNoframes, tagScript, tagStyle:
		p.insertRaw(tree.Literal)
	case tagTemplate:
		p.insert()
		p.pushMarker()
		p.framesetOK, p.mode, p.templates = false, inTemplate, append(p.templates, inTemplate)
	default:
		p.insertVoid()
	}
}

func (p *parser) inHeadNoscript() bool {
	start, end := p.tags()
	switch start {
	case tagHTML, tagBasefont, tagBgsound, tagLink, tagMeta, tagNoframes, tagStyle:
		return p.inHead()
	case tagHead, tagNoscript:
		return true
	}
	if p.insertBlanks() || end != tree.NoName && end != tagNoscript && end != tagBr {
		return true
	}
	p.pop()
	p.mode = inHead
	return end == tagNoscript
}

func (p *parser) afterHead() bool {
	switch start, _ := p.tags(); {
	case p.insertBlanks(), start == tagHead, p.strayBeforeBody():
	case start == tagHTML:
		p.startInBody()
	case start == tagBody:
		p.insert()
		p.framesetOK, p.mode = false, inBody
	case start == tagFrameset:
		p.insert()
		p.mode = inFrameset
	case p.names[start].traits.has(headContent):
		p.draft.Reorder()
		p.push(p.head, tagHead, tree.NoSpace, p.names[tagHead].traits)
		at := p.top()
		p.startHeadContent()
		p.replace(at, at+1)
	default:
		p.insertImplied(tagBody)
		return p.again(inBody)
	}
	return true
}

func (p *parser) inTemplate() bool {
	start, end := p.tags()
	switch {
	case p.tok.kind == textToken, p.tok.kind == eofToken, end == tagTemplate, p.names[start].traits.has(headContent):
		return p.inBody()
	case p.tok.kind == endToken:
		return true
	}
	next := inBody
	switch start {
	case tagCaption, tagColgroup, tagTbody, tagTfoot, tagThead:
		next = inTable
	case tagCol:
		next = inColumnGroup
	case tagTr:
		next = inTableBody
	case tagTd, tagTh:
		next = inRow
	}
	p.templates[len(p.templates)-1] = next
	return p.again(next)
}

// endTemplate closes the innermost template and reports whether there was one.
func (p *parser) endTemplate() bool {
	if !p.closeIfOpen(p.innermost(tagTemplate)) {
		return false
	}
	p.clearToMarker()
	p.templates = p.templates[:len(p.templates)-1]
	p.resetMode()
	return true
}
