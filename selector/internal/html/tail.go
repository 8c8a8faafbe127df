package html

import "github.com/skitter/skitter/internal/base/tree"

// endBody handles </body> and </html>, which close nothing: later content still joins the body.
func (p *parser) endBody() {
	switch {
	case p.inScope(tagBody) == 0:
	case p.tok.tag == tagHTML && !p.fragment:
		p.mode = afterAfterBody
	default:
		p.mode = afterBody
	}
}

// pastBody is the modes "after body" and "after after body".
func (p *parser) pastBody() bool {
	switch start, end := p.tags(); {
	case p.tok.kind == eofToken:
	case start == tagHTML, p.tok.kind == textToken && isBlank(p.decodeText()):
		return p.inBody()
	case end == tagHTML && p.mode == afterBody:
		if !p.fragment {
			p.mode = afterAfterBody
		}
	default:
		return p.again(inBody)
	}
	return true
}

func (p *parser) replaceBodyWithFrameset() {
	if !p.framesetOK || !p.hasBody() {
		return
	}
	p.draft.Detach(p.stack[bodyDepth].id)
	p.popThrough(bodyDepth)
	p.flushAfterBody()
	p.insert()
	p.mode = inFrameset
}

// inFrames is the modes "in frameset", "after frameset" and "after after frameset".
func (p *parser) inFrames() bool {
	switch start, end := p.tags(); {
	case p.tok.kind == textToken:
		p.tok.text = onlyBlanks(p.decodeText())
		if p.mode == afterAfterFrameset {
			return p.inBody()
		}
		p.insertText(p.tok.text, tree.Literal)
	case start == tagHTML, start == tagNoframes:
		p.startInBody()
	case p.mode != inFrameset:
		if end == tagHTML {
			p.mode = afterAfterFrameset
		}
	case start == tagFrameset:
		p.insert()
	case start == tagFrame:
		p.insertVoid()
	case end == tagFrameset && p.top() > htmlDepth:
		p.pop()
		if !p.fragment && p.current().tag != tagFrameset {
			p.mode = afterFrameset
		}
	}
	return true
}

func onlyBlanks(s string) string {
	var blanks []byte
	for i := range len(s) {
		if classes[s[i]]&blank != 0 {
			blanks = append(blanks, s[i])
		}
	}
	return string(blanks)
}
