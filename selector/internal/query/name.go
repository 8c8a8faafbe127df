package query

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/html"
)

// Name is a name test as it was written. Prefix and Local may be "*".
type Name struct {
	Prefix, Local string
	Offset        int
	Attribute     bool
	NoNamespace   bool // written "|name", which Env.Loose does not widen
	FoldInHTML    bool
	Unprefixed    bool // CSS's "name", which stands for "*|name"

	inHTML, inSVG string // its spelling in HTML, and any other that it has in SVG or MathML
	asWritten     bool   // Prefix came from within Local, and need not be bound
}

// Names are the name tests of one query.
type Names []Name

// Add appends name and returns its index.
func (list *Names) Add(name Name) int {
	name.inHTML = name.Local
	if name.Prefix != "" && name.Prefix != "*" {
		name.inHTML = name.Prefix + ":" + name.Local // HTML has no prefixes, only names with colons
	} else if prefix, local, _ := strings.Cut(name.Local, ":"); prefix != "" && local != "" {
		name.Prefix, name.Local, name.asWritten = prefix, local, true // CSS's dc\:creator
	}
	if name.FoldInHTML {
		name.inHTML = Lower(name.inHTML)
	}
	name.inSVG = html.ForeignSpelling(name.inHTML)
	*list = append(*list, name)
	return len(*list) - 1
}

// Test is a Name resolved for one document, which makes matching a comparison of integers.
type Test struct {
	name, other tree.Name // NoName if the document has no such name
	anyName     bool
	space       spaceTest
	uri, prefix string
}

type spaceTest uint8

const (
	anySpace spaceTest = iota
	sameURI
	sameURIOrPrefix
	ownFirst   // of elements: any, but for an extension's that shadows its host's own
	plainFirst // of attributes: the one without a namespace, else the first in any
)

// Bind appends the Test for each name to tests. It fails on a prefix that is not bound.
func (list Names) Bind(tests []Test, d *Document, env *Env) ([]Test, error) {
	for i := range list {
		name := &list[i]
		t := Test{anyName: name.Local == "*"}
		if !t.bindSpace(name, d, env) {
			return tests, Errorf(name.Offset, "the prefix %q is not bound to a namespace", name.Prefix)
		}
		switch {
		case d.IsHTML() && name.inHTML != "*":
			t = Test{}
			t.name, _ = d.Lookup(name.inHTML)
			if name.inSVG != "" {
				t.other, _ = d.Lookup(name.inSVG)
			}
		case d.IsHTML():
			t.space = anySpace
		case !t.anyName:
			t.name, _ = d.Lookup(name.Local)
		}
		if t.name == tree.NoName {
			t.name, t.other = t.other, tree.NoName
		}
		tests = append(tests, t)
	}
	return tests, nil
}

func (t *Test) bindSpace(name *Name, d *Document, env *Env) (bound bool) {
	t.space = sameURI
	switch name.Prefix {
	case "*":
		t.space = anySpace
		if env.Loose && name.Unprefixed && !t.anyName {
			t.space = ownFirst
		}
		return true
	case "":
		if env.Loose && !name.NoNamespace {
			t.space = ownFirst
			if name.Attribute {
				t.space = plainFirst
			}
		}
		return true
	}
	uri, bound := env.Namespaces.Lookup(name.Prefix)
	switch {
	case bound:
		t.uri = uri.Text
	case name.Prefix == "xml":
		t.uri = xmlNamespace
	case env.Loose, name.asWritten:
		t.space, t.prefix, t.uri = sameURIOrPrefix, name.Prefix, d.firstBinding(name.Prefix)
	case name.Prefix == "re":
		t.uri = "http://exslt.org/regular-expressions"
	default:
		return false
	}
	return true
}

// MayBe reports whether name passes t, whatever its namespace.
func (t *Test) MayBe(name tree.Name) bool {
	return t.anyName || name != tree.NoName && (name == t.name || name == t.other)
}

func (t *Test) hasSpace(uri, prefix string) bool {
	if t.space == sameURIOrPrefix {
		return prefix == t.prefix || uri != "" && uri == t.uri
	}
	return uri == t.uri
}

// Element reports whether n is an element that passes t.
func (t *Test) Element(d *Document, n tree.ID) bool {
	return t.MayBe(d.Name(n)) && d.Kind(n) == tree.ElementNode &&
		(t.space == anySpace || t.inSpace(d, n))
}

func (t *Test) inSpace(d *Document, n tree.ID) bool {
	if t.space == ownFirst {
		return t.anyName || !d.isShadowing(n)
	}
	return t.hasSpace(d.Namespace(n), d.Prefix(n))
}

// Find returns the first element in [from, to) that passes t, or else to.
func (t *Test) Find(d *Document, from, to tree.ID) tree.ID {
	if !t.anyName && t.name == tree.NoName {
		return to
	}
	for ; from < to; from++ {
		if !t.anyName && t.other == tree.NoName {
			if from = d.Find(t.name, from, to); from == tree.None {
				break
			}
		}
		if t.Element(d, from) {
			return from
		}
	}
	return to
}

// Attribute reports whether a, an attribute of n, passes t.
func (t *Test) Attribute(d *Document, n tree.ID, a tree.AttrID) bool {
	switch {
	case !t.MayBe(d.AttrName(a)):
		return false
	case t.space == plainFirst:
		return d.AttrPrefix(a) == "" || firstOfName(d, n, a) && d.FindAttr(n, t.name) == tree.NoAttr
	}
	return t.space == anySpace || t.hasSpace(d.AttrNamespace(a), d.AttrPrefix(a))
}

// firstOfName looks backwards, so that asking of every attribute reads each once.
func firstOfName(d *Document, n tree.ID, a tree.AttrID) bool {
	first, _ := d.Attrs(n)
	for other := a - 1; other >= first; other-- {
		if d.AttrName(other) == d.AttrName(a) {
			return false
		}
	}
	return true
}
