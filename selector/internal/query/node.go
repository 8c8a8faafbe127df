// Package query holds what the CSS and XPath engines share: references to
// nodes, name tests, the indexes of a document, and the basics of parsing.
package query

import (
	"slices"

	"github.com/skitter/skitter/internal/base/tree"
)

// Node is a node of the tree, an attribute or a namespace node. The tree's ID
// fills the high half, so numeric order is document order.
type Node uint64

const attributeBit = 1 << 31

// At returns the Node for id.
func At(id tree.ID) Node { return Node(id) << 32 }

// AttributeAt returns the Node for the attribute a of owner.
func AttributeAt(owner tree.ID, a tree.AttrID) Node { return At(owner) | attributeBit | Node(a) }

// builtIn stands for the declaration of the prefix "xml", which every element has.
const builtIn = -1

// namespaceAt returns the namespace node of owner for an index into Declared.
func namespaceAt(owner tree.ID, declaration int) Node { return At(owner) | Node(declaration+2) }

func (n Node) declaration() int { return int(uint32(n)) - 2 }

// ID returns the node in the tree that n is or belongs to.
func (n Node) ID() tree.ID { return tree.ID(n >> 32) }

// InTree reports whether n is neither an attribute nor a namespace node.
func (n Node) InTree() bool { return uint32(n) == 0 }

// IsAttribute reports whether n is an attribute.
func (n Node) IsAttribute() bool { return n&attributeBit != 0 }

// Attr returns the attribute that n is.
func (n Node) Attr() tree.AttrID { return tree.AttrID(n & (attributeBit - 1)) }

// Order puts nodes[start:] in document order without repeats, in place.
func Order(nodes []Node, start int) []Node {
	tail := nodes[start:]
	for i := 1; i < len(tail); i++ {
		if tail[i-1] >= tail[i] {
			slices.Sort(tail)
			return nodes[:start+len(slices.Compact(tail))]
		}
	}
	return nodes
}

// Type is one of XPath's four types.
type Type uint8

// The types.
const (
	NodeSet Type = iota
	String
	Number
	Boolean
)

// Value is a string, number or boolean. A boolean's Number is 0 or 1.
type Value struct {
	Type   Type
	Text   string
	Number float64
}

// StringValue returns s as a Value.
func StringValue(s string) Value { return Value{Type: String, Text: s} }

// NumberValue returns n as a Value.
func NumberValue(n float64) Value { return Value{Type: Number, Number: n} }

// BooleanValue returns b as a Value.
func BooleanValue(b bool) Value {
	if b {
		return Value{Type: Boolean, Number: 1}
	}
	return Value{Type: Boolean}
}

// Binding gives a variable its value, or a prefix its URI.
type Binding struct {
	Name  string
	Value Value
}

// Bindings is a list in which a later entry hides an earlier one.
type Bindings []Binding

// Lookup returns the value of name.
func (list Bindings) Lookup(name string) (Value, bool) {
	for _, b := range slices.Backward(list) {
		if b.Name == name {
			return b.Value, true
		}
	}
	return Value{}, false
}

// Env is what a query runs with.
type Env struct {
	Variables, Namespaces Bindings
	// Loose lets an unprefixed name match any namespace, and binds the document's own prefixes.
	Loose bool
	// FirstOnly allows an engine to leave out all but the first node.
	FirstOnly bool
}
