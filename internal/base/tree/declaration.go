package tree

import (
	"cmp"
	"slices"
)

// Declaration is an xmlns attribute of an XML element. As in XPath, it is not
// among the element's Attrs.
type Declaration struct {
	Element ID
	Prefix  string // "" for the default namespace
	URI     string // "" undoes an outer declaration
}

// Declare adds a namespace declaration to the element just opened, before any of its content.
func (b *Builder) Declare(prefix, uri string) {
	doc := &b.draft.doc
	doc.declarations = append(doc.declarations, Declaration{b.current, prefix, uri})
}

// Declared returns all declarations in document order. The caller must not change them.
func (d *Document) Declared() []Declaration { return d.declarations }

// Declarations returns those written on the element n, and where they start in Declared.
func (d *Document) Declarations(n ID) (first int, own []Declaration) {
	index := func(n ID) int {
		i, _ := slices.BinarySearchFunc(d.declarations, n, func(at Declaration, n ID) int { return cmp.Compare(at.Element, n) })
		return i
	}
	first = index(n)
	return first, d.declarations[first:index(n+1)]
}
