package tree

// Node is a node together with its Document.
type Node struct {
	Doc *Document
	ID  ID
}

// Attr returns the value of the attribute of n that has this local name, or "".
func (d *Document) Attr(n ID, name string) string {
	for a, end := d.Attrs(n); a < end; a++ {
		if d.AttrLocalName(a) == name {
			return d.AttrValue(a)
		}
	}
	return ""
}
