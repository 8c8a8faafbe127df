package tree

// Without returns a document whose root element is a copy of top, less the nodes inside
// it that are in omit, which is in document order. Its cost is that of top alone.
func (d *Document) Without(top ID, omit []ID) *Document {
	draft := newDraft(d.src, d.names.shared)
	draft.doc.html, draft.doc.spaces = d.html, d.spaces
	parent, copied := d.Parent(top), Root // the open element, and its copy
	for n := top; n < d.End(top); n++ {
		for parent != d.Parent(n) {
			parent, copied = d.Parent(parent), draft.Parent(copied)
		}
		for len(omit) > 0 && (omit[0] < n || omit[0] == top) {
			omit = omit[1:]
		}
		switch {
		case len(omit) > 0 && omit[0] == n:
			if IsBlock(d.LocalName(n)) {
				draft.Text(copied, " ", Literal) // it still parts the words around it
			}
			n = d.End(n) - 1
		case d.Kind(n) == ElementNode:
			parent, copied = n, draft.copyElement(copied, d, n)
		case d.Kind(n) == TextNode && d.Data(n) != "":
			draft.Text(copied, d.Data(n), Literal)
		case d.Kind(n) == CommentNode:
			draft.Comment(copied, d.Data(n))
		}
	}
	return draft.Finish()
}

func (d *Draft) copyElement(parent ID, from *Document, n ID) ID {
	first := d.NextAttr()
	for a, end := from.Attrs(n); a < end; a++ {
		space := from.attrs[a].meta.space()
		d.doc.attrs = append(d.doc.attrs, attr{d.Intern(from.AttrLocalName(a)), d.store(from.AttrValue(a)), pack(0, Literal, space)})
	}
	return d.Element(parent, d.Intern(from.LocalName(n)), from.nodes[n].meta.space(), AttrRange{first, d.NextAttr()})
}
