package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector"
)

// maxReferred is the most elements that the itemref attributes of a page may visit.
const maxReferred = 200_000

// A mark is an element that opens a thing, gives properties, or both.
type mark struct {
	id         tree.ID
	thing      *Thing
	properties []Property
}

// attributes has the names that microdata and RDFa give to the same ideas.
var attributes = [...]struct{ scope, types, property string }{
	Microdata: {"itemscope", "itemtype", "itemprop"},
	RDFa:      {"typeof", "typeof", "property"},
}

func (d *Data) readMarkup(root selector.Selection, syntax Syntax) {
	names := attributes[syntax]
	var marks, open []mark
	for element := range find(root, "["+names.scope+"],["+names.property+"]").All() {
		m := d.readMark(element, syntax)
		for len(open) > 0 && d.doc.End(open[len(open)-1].id) <= m.id {
			open = open[:len(open)-1]
		}
		if len(open) > 0 && m.properties != nil {
			owner := open[len(open)-1].thing
			owner.Properties = append(owner.Properties, m.properties...)
		} else if m.thing != nil {
			d.Roots = append(d.Roots, m.thing)
		}
		if m.thing != nil {
			open = append(open, m)
		}
		marks = append(marks, m)
	}
	d.marks[syntax] = marks
	if syntax == Microdata {
		d.followItemRefs(root)
	}
	for _, m := range marks {
		if m.thing != nil {
			d.register(m.thing)
		}
	}
}

func (d *Data) readMark(element selector.Selection, syntax Syntax) mark {
	node, _ := element.Node()
	m, names := mark{id: node.ID}, attributes[syntax]
	attr := func(name string) string { return d.doc.Attr(node.ID, name) }
	value := Property{Element: element}
	if _, opens := element.Attr(names.scope); opens {
		m.thing = &Thing{ID: d.absolute(cmp.Or(attr("itemid"), attr("resource"), attr("about"))), Syntax: syntax, Element: element, data: d}
		for name := range strings.FieldsSeq(attr(names.types)) {
			m.thing.Types = append(m.thing.Types, localName(name))
		}
		value.Thing = m.thing
	}
	for name := range strings.FieldsSeq(attr(names.property)) {
		value.Name = propertyName(name)
		if m.thing == nil && m.properties == nil {
			value.text, value.fromText = d.valueOf(element, value.Name)
		}
		m.properties = append(m.properties, value)
	}
	return m
}

// valueOf returns the attribute that holds an element's value, or says that its text does.
func (d *Data) valueOf(element selector.Selection, property string) (value string, fromText bool) {
	if content, ok := element.Attr("content"); ok {
		return strings.TrimSpace(content), false
	}
	attribute, isLink := "resource", true
	switch element.Name() {
	case "a", "area", "link":
		if property != "name" { // a name that is also a link is meant as its text
			attribute = "href"
		}
	case "img", "audio", "video", "source", "track", "embed", "iframe":
		attribute = "src"
	case "object":
		attribute = "data"
	case "data", "meter", "input":
		attribute, isLink = "value", false
	case "time":
		attribute, isLink = "datetime", false
	}
	value, ok := element.Attr(attribute)
	if isLink {
		value = d.absolute(value)
	}
	return value, !ok
}

// followItemRefs gives each item the properties in the elements that its itemref names.
func (d *Data) followItemRefs(root selector.Selection) {
	var byID map[string]tree.ID
	referred, visits := map[*Thing]bool{}, 0
	for _, m := range d.marks[Microdata] {
		if m.thing == nil {
			continue
		}
		for ref := range strings.FieldsSeq(d.doc.Attr(m.id, "itemref")) {
			if byID == nil {
				byID = elementsByID(root)
			}
			target, ok := byID[ref]
			if !ok || visits > maxReferred || m.id <= target && target < d.doc.End(m.id) {
				continue
			}
			for _, inner := range d.outermost(d.marks[Microdata], target) {
				properties := inner.properties
				if properties == nil && inner.id == target && inner.thing != nil { // an item's own are meant
					properties = inner.thing.Properties
				}
				visits += 1 + len(properties)
				if inner.thing != m.thing {
					m.thing.Properties = append(m.thing.Properties, properties...)
					referred[inner.thing] = inner.properties != nil
				}
			}
		}
	}
	d.Roots = slices.DeleteFunc(d.Roots, func(t *Thing) bool { return referred[t] })
}

func elementsByID(root selector.Selection) map[string]tree.ID {
	byID := map[string]tree.ID{}
	for element := range find(root, "[id]").All() {
		id, _ := element.Attr("id")
		if _, taken := byID[id]; !taken {
			node, _ := element.Node()
			byID[id] = node.ID
		}
	}
	return byID
}

// outermost returns the marks at or below top that are not inside a thing there.
func (d *Data) outermost(marks []mark, top tree.ID) (found []mark) {
	for marks = marksFrom(marks, top); len(marks) > 0 && marks[0].id < d.doc.End(top); {
		m := marks[0]
		found, marks = append(found, m), marks[1:]
		if m.thing != nil && m.thing.Syntax != JSONLD {
			marks = marksFrom(marks, d.doc.End(m.id))
		}
	}
	return found
}

func marksFrom(marks []mark, id tree.ID) []mark {
	i, _ := slices.BinarySearchFunc(marks, id, func(m mark, id tree.ID) int { return cmp.Compare(m.id, id) })
	return marks[i:]
}

// thingsAt returns the things that an element stands for: the one that it opens,
// or else one made of the loose properties in it, and the things in it.
func (d *Data) thingsAt(element tree.ID) []*Thing {
	loose := &Thing{data: d}
	things := []*Thing{loose}
	var held []*Thing
	for _, marks := range [][]mark{d.scripts, d.marks[Microdata], d.marks[RDFa]} {
		for _, m := range d.outermost(marks, element) {
			if m.thing != nil && (m.id == element || m.properties == nil) {
				things = append(things, m.thing)
			} else {
				loose.Properties = append(loose.Properties, m.properties...)
			}
			if m.thing != nil && m.id != element && m.properties != nil {
				held = append(held, m.thing)
			}
		}
	}
	// An <li> around one thing stands for it, even if that is a property of the list.
	if len(held) == 1 && len(loose.Properties) == 1 {
		things = append(things, held[0])
	}
	return things
}
