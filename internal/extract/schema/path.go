package schema

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/skitter/skitter/selector"
)

// A Path leads from things to their values, as in Product.offers.price.
type Path struct {
	ofType     string // or "", to begin at a match
	properties []string
}

// Compile reads a path. One that begins with a capital begins with a type.
func Compile(path string) (Path, error) {
	names := strings.Split(strings.TrimSpace(path), ".")
	for _, name := range names {
		if name == "" || strings.ContainsAny(name, " []$*/") {
			return Path{}, fmt.Errorf("%q is no schema.org path; write names with dots between them, as in Product.offers.price, which passes through lists by itself", path)
		}
	}
	if first := rune(names[0][0]); unicode.IsUpper(first) || unicode.IsDigit(first) {
		return Path{names[0], names[1:]}, nil
	}
	return Path{properties: names}, nil
}

// HasType reports whether p begins at a type anywhere on the page, and not at a match.
func (p Path) HasType() bool { return p.ofType != "" }

// Select returns the values that path leads to, as JSON. A path without a type
// begins at match, which is an element or an object that Select gave, or at the
// page's Roots if match is empty.
//
// It is an error to find no thing of the type on a page whose JSON-LD is broken.
func (d *Data) Select(path Path, match selector.Selection) (selector.Selection, error) {
	things := d.start(path, match)
	if len(things) == 0 && d.broken != nil {
		return selector.Selection{}, d.broken
	}
	values := make([]Property, len(things))
	for i, t := range things {
		values[i].Thing = t
	}
	for _, name := range path.properties {
		var next []Property
		for _, value := range values {
			if next = append(next, d.step(value, name)...); len(next) > maxValues {
				return selector.Selection{}, errTooLarge
			}
		}
		values = next
	}
	return encode(values)
}

func (d *Data) start(path Path, match selector.Selection) (things []*Thing) {
	node, isElement := match.Node()
	switch {
	case path.ofType != "":
		return d.OfType(path.ofType)
	case match.Len() == 0:
		return d.Roots
	case isElement && node.Doc != d.doc: // markup that came inside JSON
		return Read(match, d.resolve).start(path, match)
	case isElement:
		return d.thingsAt(node.ID)
	}
	for _, p := range d.appendValue(nil, Property{}, match, false) {
		if p.Thing != nil {
			things = append(things, p.Thing)
		}
	}
	return things
}

// step returns one property of a value.
func (d *Data) step(value Property, name string) (values []Property) {
	t := value.Thing
	if t == nil {
		text := value.Text()
		isLink := strings.HasPrefix(text, "http") || strings.HasPrefix(text, "/") || strings.HasPrefix(text, "#")
		if isLink {
			t = d.byID[d.absolute(text)]
		}
		// Schema.org lets a name or a URL stand for a whole thing: "brand": "Acme".
		if t == nil && (name == "name" && !isLink || name == "url" && isLink) {
			return []Property{value}
		}
	}
	switch {
	case t == nil:
	case name == "@id" && t.ID != "":
		return []Property{{text: t.ID}}
	case name == "@type":
		if full := t.definition(); t.Types == nil && full != nil {
			t = full
		}
		for _, own := range t.Types {
			values = append(values, Property{text: own})
		}
	default:
		return t.Get(name)
	}
	return values
}
