package tree

// Builder makes an XML document from events in document order. The strings it
// is given are final values: slices of the source cost nothing, others are copied.
type Builder struct {
	draft   *Draft
	current ID
	spaces  map[namespace]Space
}

// NewBuilder starts the document for src, which must be at most MaxSource long.
func NewBuilder(src string) *Builder {
	return &Builder{draft: newDraft(src, Vocabulary{list: []string{""}}), spaces: map[namespace]Space{}}
}

// Open starts an element. Its prefix and namespace URI may be "".
func (b *Builder) Open(prefix, local, uri string) {
	next := b.draft.NextAttr()
	b.current = b.draft.Element(b.current, b.draft.Intern(local), b.space(prefix, uri), AttrRange{next, next})
}

// Attr adds an attribute to the element just opened, before any of its content.
// It does not look for duplicates.
func (b *Builder) Attr(prefix, local, uri, value string) {
	d := b.draft
	d.doc.attrs = append(d.doc.attrs, attr{d.Intern(local), d.store(value), pack(0, Literal, b.space(prefix, uri))})
	d.doc.nodes[b.current].span.end = int32(d.NextAttr())
}

// Close ends the innermost open element, if there is one.
func (b *Builder) Close() {
	if b.current != Root {
		b.current = b.draft.Parent(b.current)
	}
}

// Text adds text, merging it with text just before it.
func (b *Builder) Text(text string) {
	if text != "" {
		b.draft.Text(b.current, text, Literal)
	}
}

// Comment adds a comment.
func (b *Builder) Comment(text string) { b.draft.Comment(b.current, text) }

// ProcInst adds a processing instruction.
func (b *Builder) ProcInst(target, data string) { b.draft.ProcInst(b.current, target, data) }

// Finish closes what is open and returns the document. The Builder must not be used again.
func (b *Builder) Finish() *Document { return b.draft.Finish() }

func (b *Builder) space(prefix, uri string) Space {
	if prefix == "" && uri == "" {
		return NoSpace
	}
	key, doc := namespace{prefix, uri}, &b.draft.doc
	s, ok := b.spaces[key]
	if !ok {
		s = Space(len(doc.spaces))
		b.spaces[key], doc.spaces = s, append(doc.spaces, key)
	}
	return s
}
