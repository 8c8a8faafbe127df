// Package schema reads a page's schema.org data, from JSON-LD, microdata and
// RDFa, as one model. It fetches no context and touches nothing but the page.
//
// Names of types and properties lose their vocabulary's prefix, and match in any
// case. A block of JSON-LD that cannot be read does not hide the others. Reading
// is linear in the page, and a Data never changes once it is read.
package schema

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector"
)

// Data is all that one page says.
type Data struct {
	// Roots are the things that are no other's property: those of JSON-LD, then
	// of microdata, then of RDFa, each in the page's order.
	Roots []*Thing

	doc     *tree.Document
	resolve func(href string) (string, error)
	byID    map[string]*Thing // the fullest description of each id
	marks   [2][]mark         // of microdata and RDFa
	scripts []mark            // the things of JSON-LD, by their script
	all     func() []*Thing
	broken  error // of the first JSON-LD that could not be read
}

// A Syntax is a way to write the data.
type Syntax int

// The syntaxes.
const (
	Microdata Syntax = iota
	RDFa
	JSONLD
)

// A Thing is an item of microdata, or a node of JSON-LD or RDFa.
type Thing struct {
	Types      []string
	ID         string
	Properties []Property // in the page's order; a name may come more than once
	Syntax     Syntax
	Element    selector.Selection // empty in JSON-LD

	data *Data
	twin *Thing // the same thing in a later syntax

	indexOnce sync.Once
	index     map[string][]Property // by name in lower case
}

// A Property is a name with one value, which is a Thing or a text.
type Property struct {
	Name    string
	Thing   *Thing
	Element selector.Selection // empty in JSON-LD

	text     string
	fromText bool // the value is the text of Element
	isBare   bool // text is a JSON number or boolean
	inList   bool
}

// Text returns the value, or "" for a Thing.
func (p Property) Text() string {
	if p.fromText {
		return p.Element.Text()
	}
	return p.text
}

// Read reads the data at and below root. If resolve is not nil, it makes ids
// and the links of microdata and RDFa absolute.
func Read(root selector.Selection, resolve func(href string) (string, error)) *Data {
	d := &Data{resolve: resolve, byID: map[string]*Thing{}}
	d.all = sync.OnceValue(d.listThings)
	node, ok := root.Node()
	if !ok {
		return d
	}
	d.doc = node.Doc
	d.readScripts(root)
	d.readMarkup(root, Microdata)
	d.readMarkup(root, RDFa)
	d.pairTwins()
	return d
}

// find runs a query whose lack of matches is no news to the page's owner.
func find(in selector.Selection, css string) selector.Selection {
	return in.CSS(css, selector.OnNoMatch(nil))
}

func (d *Data) absolute(href string) string {
	if href = strings.TrimSpace(href); d.resolve != nil && href != "" {
		if url, err := d.resolve(href); err == nil {
			return url
		}
	}
	return href
}

func (d *Data) register(t *Thing) {
	if known := d.byID[t.ID]; t.ID != "" && (known == nil || len(t.Properties) > len(known.Properties)) {
		d.byID[t.ID] = t
	}
}

// pairTwins joins what a page says twice, in two syntaxes, so that it is listed once.
func (d *Data) pairTwins() {
	unpaired := map[string][]*Thing{} // by type and name
	d.Roots = slices.DeleteFunc(d.Roots, func(t *Thing) bool {
		name := t.Text("name")
		if len(t.Types) == 0 || name == "" || len(name) > 1024 {
			return false
		}
		key := t.Types[0] + " " + name
		if earlier := unpaired[key]; len(earlier) > 0 && earlier[0].Syntax != t.Syntax {
			earlier[0].twin, unpaired[key] = t, earlier[1:]
			return true
		}
		unpaired[key] = append(unpaired[key], t)
		return false
	})
}

// Twin returns the same thing as a later syntax has it, or nil.
func (t *Thing) Twin() *Thing { return t.twin }

// definition returns the fullest description of t, if that is another.
func (t *Thing) definition() *Thing {
	if full := t.data.byID[t.ID]; full != t {
		return full
	}
	return nil
}

// Get returns the values of a property. Where t lacks it, another description of
// the same thing is asked. t may be nil. The caller must not change the values.
func (t *Thing) Get(name string) (values []Property) {
	if t == nil {
		return nil
	}
	for _, from := range []*Thing{t, t.definition(), t.twin} {
		if from != nil && values == nil {
			values = from.own(name)
		}
	}
	return values
}

// own looks a name up in an index, since many references may lead to one large thing.
func (t *Thing) own(name string) []Property {
	t.indexOnce.Do(func() {
		t.index = make(map[string][]Property, len(t.Properties))
		for _, p := range t.Properties {
			key := strings.ToLower(p.Name)
			t.index[key] = append(t.index[key], p)
		}
	})
	return slices.Clip(t.index[strings.ToLower(name)])
}

// Text returns the first text of a property that is not blank, or "". A Thing gives its name.
func (t *Thing) Text(name string) string {
	for _, p := range t.Get(name) {
		for _, inner := range append(p.Thing.Get("name"), p) {
			if text := strings.TrimSpace(inner.Text()); text != "" {
				return text
			}
		}
	}
	return ""
}

// Is reports whether t is of this type, or of a subtype of it.
func (t *Thing) Is(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(t.Types, func(own string) bool { return descends(strings.ToLower(own), name) })
}

func descends(own, name string) bool {
	return own == name || slices.ContainsFunc(supertypes()[own], func(parent string) bool { return descends(parent, name) })
}

//go:embed types.txt
var typeList string

// supertypes has the direct supertypes of each type, all in lower case.
var supertypes = sync.OnceValue(func() map[string][]string {
	parents := map[string][]string{}
	_, list, _ := strings.Cut(strings.ToLower(typeList), "\n")
	for line := range strings.Lines(list) {
		names := strings.Fields(line)
		for _, subtype := range names[1:] {
			parents[subtype] = append(parents[subtype], names[0])
		}
	}
	return parents
})

// OfType returns each thing of this type or of a subtype, the outermost first.
func (d *Data) OfType(name string) (things []*Thing) {
	for _, t := range d.all() {
		if t.Is(name) {
			things = append(things, t)
		}
	}
	return things
}

// listThings lists every thing, level by level, without the mentions of one that is described elsewhere.
func (d *Data) listThings() []*Thing {
	things, seen := slices.Clone(d.Roots), map[*Thing]bool{}
	for _, t := range things {
		seen[t] = true
	}
	for i := 0; i < len(things); i++ {
		properties := things[i].Properties
		if things[i].twin != nil {
			properties = things[i].withTwin()
		}
		for _, p := range properties {
			if p.Thing != nil && !seen[p.Thing] {
				things, seen[p.Thing] = append(things, p.Thing), true
			}
		}
	}
	return slices.DeleteFunc(things, (*Thing).isMention)
}

// withTwin returns the properties of t, and those that only its twin has.
func (t *Thing) withTwin() []Property {
	if t.twin == nil {
		return t.Properties
	}
	properties, own := slices.Clone(t.Properties), map[string]bool{}
	for _, p := range properties {
		own[p.Name] = true
	}
	for _, p := range t.twin.Properties {
		if !own[p.Name] {
			properties = append(properties, p)
		}
	}
	return properties
}

// isMention reports whether t only repeats part of its definition. Sites also
// give one id to many things, such as all their shops, and those must all stay.
func (t *Thing) isMention() bool {
	const mostCompared = 256
	full := t.definition()
	if full == nil || len(t.Properties) > 0 && len(full.Properties) > mostCompared {
		return false
	}
	return !slices.ContainsFunc(t.Properties, func(p Property) bool {
		return !slices.ContainsFunc(full.Properties, func(q Property) bool {
			return p.Name == q.Name && p.Text() == q.Text() && (p.Thing == nil || q.Thing != nil && p.Thing.ID != "" && p.Thing.ID == q.Thing.ID)
		})
	})
}

// localName drops a vocabulary's URL or prefix.
func localName(name string) string {
	name = strings.TrimRight(strings.TrimSpace(name), "/")
	return name[strings.LastIndexAny(name, "/#:")+1:]
}
