package query

import (
	"slices"

	"github.com/skitter/skitter/internal/base/tree"
)

const xmlNamespace = "http://www.w3.org/XML/1998/namespace"

// Declaration returns the binding that the namespace node n stands for.
func (d *Document) Declaration(n Node) tree.Declaration {
	if i := n.declaration(); i != builtIn {
		return d.Declared()[i]
	}
	return tree.Declaration{Prefix: "xml", URI: xmlNamespace}
}

// NamespaceNodes returns those of the element n in document order, and the
// number of elements and declarations that it read to find them.
func (d *Document) NamespaceNodes(n tree.ID) (nodes []Node, work int) {
	nodes = []Node{namespaceAt(n, builtIn)}
	seen := map[string]bool{}
	for at := n; at != tree.Root && len(d.Declared()) > 0; at = d.Parent(at) {
		first, own := d.Declarations(at)
		work += 1 + len(own)
		for i, declared := range own {
			if !seen[declared.Prefix] && declared.URI != "" {
				nodes = append(nodes, namespaceAt(n, first+i))
			}
			seen[declared.Prefix] = true
		}
	}
	slices.Sort(nodes)
	return nodes, work
}

// firstBinding returns the namespace that the document first gives prefix, or "".
func (d *Document) firstBinding(prefix string) string {
	if len(d.Declared()) == 0 {
		return ""
	}
	return d.prefixes.get(func() map[string]string {
		uris := map[string]string{}
		for _, declared := range slices.Backward(d.Declared()) {
			uris[declared.Prefix] = declared.URI
		}
		return uris
	})[prefix]
}
