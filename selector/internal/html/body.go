package html

import (
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

func (p *parser) inBody() bool {
	switch p.tok.kind {
	case textToken:
		p.textInBody()
	case startToken:
		p.startInBody()
	case endToken:
		p.endInBody()
	case eofToken:
		return !p.endTemplate()
	}
	return true
}

func (p *parser) dropNULs() {
	if p.hasNUL && strings.Contains(p.tok.text, "\x00") {
		p.tok.text = strings.ReplaceAll(p.decodeText(), "\x00", "")
	}
}

func (p *parser) textInBody() {
	p.dropNULs()
	if p.tok.text == "" {
		return
	}
	p.framesetOK = p.framesetOK && isBlank(p.decodeText())
	p.reconstruct()
	p.insertText(p.tok.text, p.tok.escaping)
}

func (p *parser) startInBody() {
	switch tag, t := p.tok.tag, p.names[p.tok.tag].traits; {
	case t.has(block):
		p.closeP()
		p.insert()
	case t.has(formatting):
		p.startFormatting()
	case t.has(headContent):
		p.startHeadContent()
	case t.has(tablePart):
		p.startBareRow()
	case t.has(heading):
		p.closeP()
		if p.current().traits.has(heading) {
			p.pop()
		}
		p.insert()
	case t.has(special):
		p.startSpecial(tag)
	default:
		p.startPhrase(tag)
	}
}

// startBareRow opens a table for a row or cell that has none, if the source is only a piece
// of a page. The standard drops such tags, but a site's script puts these pieces in a table.
func (p *parser) startBareRow() {
	if !p.bareRows || p.mode != inBody {
		return
	}
	p.bareRows = false
	before := lowerASCII(p.src[:p.pos])
	if !slices.ContainsFunc([]string{"<!doctype", "<html", "<head>", "<body", "<table"}, func(tag string) bool { return strings.Contains(before, tag) }) {
		p.insertImplied(tagTable)
		p.mode = inTable
		p.dispatch()
	}
}

func (p *parser) startFormatting() {
	switch p.tok.tag {
	case tagA:
		if i := p.lastActive(tagA); i >= 0 {
			p.endUnclosedLink(p.active[i].id)
		}
	case tagNobr:
		p.reconstruct()
		if p.inScope(tagNobr) != 0 {
			p.adopt(tagNobr)
		}
	}
	p.reconstruct()
	p.insertFormatting()
}

func (p *parser) endUnclosedLink(id tree.ID) {
	p.adopt(tagA)
	if i := p.activeIndex(id); i >= 0 {
		p.deactivate(i)
	}
	if at := p.depthOf(id); at != 0 {
		p.remove(at)
	}
}

func (p *parser) startPhrase(tag tree.Name) {
	switch tag {
	case tagImage:
		p.tok.tag = tagImg
		p.startSpecial(tagImg)
		return
	case tagMath:
		p.reconstruct()
		p.insertForeign(tree.MathMLSpace)
		return
	case tagSVG:
		p.reconstruct()
		p.insertForeign(tree.SVGSpace)
		return
	case tagOption, tagOptgroup:
		if p.inScope(tagSelect) != 0 {
			p.closeImplied(exceptFor(tag == tagOption, tagOptgroup))
		} else if p.current().tag == tagOption {
			p.pop()
		}
	case tagRb, tagRtc, tagRp, tagRt:
		if p.inScope(tagRuby) != 0 {
			p.closeImplied(exceptFor(tag == tagRp || tag == tagRt, tagRtc))
		}
		p.insert()
		return
	}
	p.reconstruct()
	p.insert()
}

func exceptFor(applies bool, tag tree.Name) tree.Name {
	if applies {
		return tag
	}
	return tree.NoName
}

func (p *parser) startSpecial(tag tree.Name) {
	switch tag {
	case tagHead, tagFrame:
	case tagHTML, tagBody:
		p.startAgain(tag)
	case tagFrameset:
		p.replaceBodyWithFrameset()
	case tagForm:
		p.startForm()
	case tagInput:
		p.startInput()
	case tagParam, tagSource, tagTrack:
		p.insertVoid()
	case tagPlaintext:
		p.closeP()
		p.insert()
		p.restAsText(tree.Literal)
	case tagNoembed:
		p.insertRaw(tree.Literal)
	case tagNoscript:
		if p.scripting {
			p.insertRaw(tree.Literal)
		} else {
			p.startPhrase(tag)
		}
	case tagSelect:
		if p.context.tag != tagSelect && !p.closeIfOpen(p.inScope(tagSelect)) {
			p.startPhrase(tag)
			p.framesetOK = false
		}
	default:
		p.startVisible(tag)
	}
}

// startVisible starts the special elements after which a frameset can no longer replace the body.
func (p *parser) startVisible(tag tree.Name) {
	p.framesetOK = false
	switch tag {
	case tagLi:
		p.startItem(p.innermost(tagLi))
	case tagDd, tagDt:
		p.startItem(p.innermostOf(tagDd, tagDt))
	case tagPre, tagListing:
		p.closeP()
		p.insert()
		p.skipNewline()
	case tagButton:
		p.closeIfOpen(p.inScope(tagButton))
		p.startPhrase(tag)
	case tagApplet, tagMarquee, tagObject:
		p.startPhrase(tag)
		p.pushMarker()
	case tagTable:
		if !p.quirks {
			p.closeP()
		}
		p.insert()
		p.mode = inTable
	case tagHr:
		p.closeP()
		if p.inScope(tagSelect) != 0 {
			p.closeImplied(tree.NoName)
		}
		p.insertVoid()
	case tagTextarea:
		p.insertRaw(tree.HTMLText)
	case tagXmp:
		p.closeP()
		p.reconstruct()
		p.insertRaw(tree.Literal)
	case tagIframe:
		p.insertRaw(tree.Literal)
	case tagArea, tagBr, tagEmbed, tagImg, tagKeygen, tagWbr:
		p.reconstruct()
		p.insertVoid()
	}
}

// startItem opens a list item, closing the one at the depth previous if it is a sibling.
func (p *parser) startItem(previous depth) {
	p.closeIfOpen(within(previous, p.current().itemEnd))
	p.closeP()
	p.insert()
}

func (p *parser) inAnyTemplate() bool { return p.innermost(tagTemplate) != 0 }

func (p *parser) hasBody() bool { return p.innermost(tagBody) == bodyDepth }

// startAgain handles a second html or body tag, which adds attributes to the first.
func (p *parser) startAgain(tag tree.Name) {
	switch {
	case p.inAnyTemplate():
	case tag == tagHTML:
		p.htmlAttrs.add(p.stack[htmlDepth].id, p.tok.attrs)
	case p.hasBody():
		p.framesetOK = false
		p.bodyAttrs.add(p.stack[bodyDepth].id, p.tok.attrs)
	}
}

func (p *parser) startForm() {
	switch {
	case p.inAnyTemplate():
		p.closeP()
		p.insert()
	case p.form == tree.Root:
		p.closeP()
		p.form = p.insert()
		p.draft.OpenForm(p.tok.attrs)
	}
}

func (p *parser) startInput() {
	if p.context.tag == tagSelect {
		return
	}
	p.closeIfOpen(p.inScope(tagSelect))
	p.reconstruct()
	p.insertVoid()
	p.framesetOK = p.framesetOK && p.attrIs(attrType, "hidden")
}

func (p *parser) endInBody() {
	switch tag := p.tok.tag; tag {
	case tagTemplate:
		p.endTemplate()
	case tagBody, tagHTML:
		p.endBody()
	case tagForm:
		p.endForm()
	case tagP:
		if !p.closeIfOpen(p.inButtonScope(tagP)) {
			p.addElement(tagP, tree.NoSpace, tree.AttrRange{})
		}
	case tagLi:
		p.closeIfOpen(p.inListScope(tagLi))
	case tagButton, tagDd, tagDt, tagListing, tagPre, tagSelect:
		p.closeIfOpen(p.inScope(tag))
	case tagH1, tagH2, tagH3, tagH4, tagH5, tagH6:
		p.closeIfOpen(within(p.innermostOf(tagH1, tagH2, tagH3, tagH4, tagH5, tagH6), p.current().scope))
	case tagApplet, tagMarquee, tagObject:
		if p.closeIfOpen(p.inScope(tag)) {
			p.clearToMarker()
		}
	case tagBr:
		p.tok.attrs = tree.AttrRange{}
		p.startVisible(tagBr)
	default:
		switch t := p.names[tag].traits; {
		case t.has(block):
			p.closeIfOpen(p.inScope(tag))
		case t.has(formatting):
			p.adopt(tag)
		default:
			p.endOther(tag)
		}
	}
}

func (p *parser) endOther(tag tree.Name) {
	p.closeIfOpen(within(p.innermost(tag), p.current().special))
}

func (p *parser) endForm() {
	at := p.inScope(tagForm)
	if p.inAnyTemplate() {
		p.closeIfOpen(at)
		return
	}
	if at != 0 && p.stack[at].id == p.form {
		p.closeImplied(tree.NoName)
		p.remove(at)
	}
	p.form = tree.Root
	p.draft.CloseForm()
}
