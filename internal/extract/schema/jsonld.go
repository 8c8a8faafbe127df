package schema

import (
	"cmp"
	"fmt"
	"html"
	"strings"

	"github.com/skitter/skitter/internal/base/jslit"
	"github.com/skitter/skitter/selector"
)

func (d *Data) readScripts(root selector.Selection) {
	for script := range find(root, `script[type*="ld+json" i]`).All() {
		node, _ := script.Node()
		for _, value := range d.parseScript(script.Text()) {
			for _, p := range d.appendValue(nil, Property{}, value, true) {
				if p.Thing != nil {
					d.Roots = append(d.Roots, p.Thing)
					d.scripts = append(d.scripts, mark{id: node.ID, thing: p.Thing})
				}
			}
		}
	}
}

// parseScript also takes several values in a row, and JSON that was escaped for HTML.
func (d *Data) parseScript(text string) (values []selector.Selection) {
	whole := selector.ParseJSON(text)
	if whole.Err() == nil {
		return []selector.Selection{whole}
	}
	parts := jslit.Values(text)
	if parts == nil {
		parts = jslit.Values(html.UnescapeString(text))
	}
	if parts == nil && text != "" {
		d.broken = cmp.Or(d.broken, fmt.Errorf("the page's JSON-LD is %w", whole.Err()))
	}
	for _, part := range parts {
		values = append(values, selector.ParseJSON(part))
	}
	return values
}

// appendValue adds a copy of p for each thing or text in value. The things are
// part of the page if onPage, and are then known by their ids.
func (d *Data) appendValue(to []Property, p Property, value selector.Selection, onPage bool) []Property {
	switch value.Kind() {
	case selector.KindArray:
		p.inList = true
		for element := range value.Children().All() {
			to = d.appendValue(to, p, element, onPage)
		}
		return to
	case selector.KindObject:
		return d.appendObject(to, p, value, onPage)
	case selector.KindString:
		p.text = value.Text()
		if onPage {
			p.text = decodeEntities(p.text)
		}
	case selector.KindNumber, selector.KindBool:
		p.text, p.isBare = value.Text(), true
	default:
		return to
	}
	return append(to, p)
}

func (d *Data) appendObject(to []Property, p Property, object selector.Selection, onPage bool) []Property {
	t := &Thing{Syntax: JSONLD, data: d}
	var held []selector.Selection // what an object that is only a wrapper holds
	for member := range object.Children().All() {
		switch name := member.Name(); name {
		case "@value", "@list", "@set", "@graph":
			held = append(held, member)
		case "@type":
			for _, own := range d.appendValue(nil, Property{}, member, false) {
				t.Types = append(t.Types, localName(own.text))
			}
		case "@id":
			t.ID = d.absolute(member.Text())
		default:
			if !strings.HasPrefix(name, "@") {
				t.Properties = d.appendValue(t.Properties, Property{Name: propertyName(name)}, member, onPage)
			}
		}
	}
	if len(t.Properties) > 0 || held == nil && (t.ID != "" || t.Types != nil) {
		if onPage {
			d.register(t)
		}
		to = append(to, Property{Name: p.Name, Thing: t, inList: p.inList})
	}
	for _, value := range held {
		to = d.appendValue(to, p, value, onPage)
	}
	return to
}

// propertyName drops the prefix of schema.org, and keeps those of other vocabularies.
func propertyName(name string) string {
	if strings.HasPrefix(name, "schema:") || strings.Contains(name, "//schema.org/") {
		return localName(name)
	}
	return name
}

// decodeEntities decodes only those that end in a semicolon, since "&copy=1" in a URL is none.
func decodeEntities(text string) string {
	const longest = len("&CounterClockwiseContourIntegral;")
	if !strings.Contains(text, "&") {
		return text
	}
	var decoded strings.Builder
	for {
		before, rest, found := strings.Cut(text, "&")
		decoded.WriteString(before)
		if !found {
			return decoded.String()
		}
		end := strings.IndexAny(rest[:min(len(rest), longest)], ";&= ")
		if end < 0 || rest[end] != ';' {
			end = -1
		}
		decoded.WriteString(html.UnescapeString("&" + rest[:end+1]))
		text = rest[end+1:]
	}
}
