package tree

// Name is an interned local name. It has meaning only in its own Document.
type Name int32

// NoName is the name of nodes that have none. No element or attribute has it.
const NoName Name = 0

// Space is a namespace together with the prefix that it was written with.
type Space uint32

// The spaces that every Document has. HTML elements are in NoSpace.
const (
	NoSpace Space = iota
	SVGSpace
	MathMLSpace
)

// The namespaces of foreign elements in HTML.
const (
	SVGNamespace    = "http://www.w3.org/2000/svg"
	MathMLNamespace = "http://www.w3.org/1998/Math/MathML"
)

type namespace struct{ prefix, uri string }

var fixedSpaces = [...]namespace{SVGSpace: {uri: SVGNamespace}, MathMLSpace: {uri: MathMLNamespace}}

// Vocabulary is a fixed set of names that many documents share, so that a
// parser can treat them as constants and most pages intern nothing.
type Vocabulary struct {
	list  []string
	index map[string]Name
}

// NewVocabulary gives list[i] the Name i. list[0] must be "".
func NewVocabulary(list []string) *Vocabulary {
	v := &Vocabulary{list: list, index: make(map[string]Name, len(list))}
	for i, s := range list[1:] {
		v.index[s] = Name(i + 1)
	}
	return v
}

// names numbers a document's own names after the shared ones.
type names struct{ shared, own Vocabulary }

func (t *names) lookup(s string) (Name, bool) {
	if n, ok := t.shared.index[s]; ok {
		return n, true
	}
	n, ok := t.own.index[s]
	return n, ok
}

func (t *names) intern(s string) Name {
	n, ok := t.lookup(s)
	if !ok {
		if t.own.index == nil {
			t.own.index = map[string]Name{}
		}
		n = Name(len(t.shared.list) + len(t.own.list))
		t.own.index[s], t.own.list = n, append(t.own.list, s)
	}
	return n
}

func (t *names) text(n Name) string {
	if int(n) < len(t.shared.list) {
		return t.shared.list[n]
	}
	return t.own.list[int(n)-len(t.shared.list)]
}

// Lookup returns the Name spelt exactly s. If it reports false, nothing in d has that name.
func (d *Document) Lookup(s string) (Name, bool) { return d.names.lookup(s) }

// Name returns the interned local name of an element or the target of a
// processing instruction, and NoName for other nodes. HTML names are lower
// case, except those that the standard spells otherwise in SVG and MathML.
func (d *Document) Name(n ID) Name { return d.nodes[n].name }

// LocalName returns Name as a string.
func (d *Document) LocalName(n ID) string { return d.names.text(d.nodes[n].name) }

// Namespace returns the namespace URI of n, or "". In HTML only SVG and MathML elements have one.
func (d *Document) Namespace(n ID) string { return d.spaces[d.nodes[n].meta.space()].uri }

// Prefix returns the prefix that n was written with, or "". It is always "" in HTML.
func (d *Document) Prefix(n ID) string { return d.spaces[d.nodes[n].meta.space()].prefix }
