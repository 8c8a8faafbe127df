package query

import (
	"slices"

	"github.com/skitter/skitter/selector/internal/tree"
)

const xmlNamespace = "http://www.w3.org/XML/1998/namespace"

// IsDeclaration reports whether a is an xmlns attribute in XML, which queries do not see as an attribute.
func (d *Document) IsDeclaration(a tree.AttrID) bool {
	if d.IsHTML() {
		return false
	}
	prefix := d.AttrPrefix(a)
	return prefix == "xmlns" || prefix == "" && d.AttrLocalName(a) == "xmlns"
}

// DeclaredPrefix returns the prefix that the declaration a binds: "" for the
// default namespace, and "xml" for tree.NoAttr.
func (d *Document) DeclaredPrefix(a tree.AttrID) string {
	switch {
	case a == tree.NoAttr:
		return "xml"
	case d.AttrPrefix(a) == "":
		return ""
	}
	return d.AttrLocalName(a)
}

// Declarations returns, in document order, those that are in force at the
// element n, and the number of elements and attributes that it read to find them.
func (d *Document) Declarations(n tree.ID) (list []tree.AttrID, work int) {
	seen := map[string]bool{"xml": true}
	for ; n != tree.Root && !d.IsHTML(); n = d.Parent(n) {
		first, end := d.Attrs(n)
		work += 1 + int(end-first)
		for a := first; a < end; a++ {
			if !d.IsDeclaration(a) || seen[d.DeclaredPrefix(a)] {
				continue
			}
			if seen[d.DeclaredPrefix(a)] = true; d.AttrValue(a) != "" {
				list = append(list, a)
			}
		}
	}
	slices.Sort(list)
	return list, work
}

// firstBinding returns the namespace that the document first gives prefix, or "".
func (d *Document) firstBinding(prefix string) string {
	if d.IsHTML() {
		return ""
	}
	return d.prefixes.get(func() map[string]string {
		uris := map[string]string{}
		for n := d.End(tree.Root) - 1; n > tree.Root; n-- {
			for a, end := d.Attrs(n); a < end; a++ {
				if d.IsDeclaration(a) {
					uris[d.DeclaredPrefix(a)] = d.AttrValue(a)
				}
			}
		}
		return uris
	})[prefix]
}
