package html

import "github.com/skitter/skitter/internal/base/tree"

// insert opens an HTML element for the current start tag.
func (p *parser) insert() tree.ID { return p.open(p.tok.tag, p.tok.attrs) }

// insertVoid inserts an HTML element for the current start tag and leaves it closed.
func (p *parser) insertVoid() tree.ID { return p.addElement(p.tok.tag, tree.NoSpace, p.tok.attrs) }

func (p *parser) insertImplied(tag tree.Name) tree.ID { return p.open(tag, tree.AttrRange{}) }

func (p *parser) open(tag tree.Name, attrs tree.AttrRange) tree.ID {
	id := p.addElement(tag, tree.NoSpace, attrs)
	p.push(id, tag, tree.NoSpace, p.names[tag].traits)
	return id
}

func (p *parser) addElement(name tree.Name, space tree.Space, attrs tree.AttrRange) tree.ID {
	target := p.current()
	if !p.fostersFrom(target) {
		return p.draft.Element(target.id, name, space, attrs)
	}
	p.draft.Reorder()
	id := p.draft.Element(tree.None, name, space, attrs)
	p.foster(id)
	return id
}

func (p *parser) insertText(text string, e tree.Escaping) {
	switch target := p.current(); {
	case text == "":
	case p.fostersFrom(target):
		p.draft.Reorder()
		p.foster(p.draft.Text(tree.None, text, e))
	default:
		p.draft.Text(target.id, text, e)
	}
}

func (p *parser) insertComment() { p.draft.Comment(p.current().id, p.tok.text) }

func (p *parser) fostersFrom(target *element) bool { return p.fostering && target.traits.has(fosters) }

// foster moves n, which a table cannot hold, to before that table.
func (p *parser) foster(n tree.ID) {
	table, holder := p.innermost(tagTable), max(p.innermost(tagTemplate), htmlDepth)
	if table < holder {
		p.draft.Move(n, p.stack[holder].id, tree.None)
		return
	}
	id := p.stack[table].id
	p.draft.Move(n, p.draft.Parent(id), id)
}

func (p *parser) flushAfterBody() {
	for _, text := range p.afterBody {
		p.draft.Comment(p.stack[htmlDepth].id, text)
	}
	p.afterBody = nil
}

// attr returns the value of an attribute of the current start tag.
func (p *parser) attr(name tree.Name) (value string, ok bool) {
	for a := p.tok.attrs.First; a < p.tok.attrs.End; a++ {
		if p.draft.AttrName(a) == name {
			return p.draft.AttrValue(a), true
		}
	}
	return "", false
}

func (p *parser) attrIs(name tree.Name, lower string) bool {
	value, _ := p.attr(name)
	return equalFold(value, lower)
}

// lateAttrs gathers the attributes of repeated html or body tags, to merge them once at the end.
type lateAttrs struct {
	element tree.ID
	ranges  []tree.AttrRange
}

func (l *lateAttrs) add(element tree.ID, attrs tree.AttrRange) {
	if attrs.First < attrs.End {
		l.element, l.ranges = element, append(l.ranges, attrs)
	}
}

func (l *lateAttrs) apply(d *tree.Draft) {
	if l.ranges == nil {
		return
	}
	first, seen := d.NextAttr(), map[tree.Name]bool{}
	for _, attrs := range append([]tree.AttrRange{d.Attrs(l.element)}, l.ranges...) {
		for a := attrs.First; a < attrs.End; a++ {
			if name := d.AttrName(a); !seen[name] {
				seen[name] = true
				d.CopyAttr(a)
			}
		}
	}
	d.SetAttrs(l.element, tree.AttrRange{First: first, End: d.NextAttr()})
}
