// Package xml parses XML as servers really send it. A well-formed document
// gets the tree that the standard gives it; any other is repaired, never refused:
//
//   - A bare "&" or "<" is text, and HTML's named references are known.
//   - An element without an end tag ends with its parent, or where the next of
//     its name begins; <br> and its like are then empty. A stray end tag is ignored.
//   - An undeclared prefix is kept, with no namespace.
//   - Attribute values need no quotes, and the first of two with one name wins.
//   - Text outside the root is dropped, as is a script's error message in HTML
//     before the XML declaration. Further roots are kept.
//
// Nothing outside the source is ever read. Of a doctype, only internal entities
// count. Time and memory are linear in the source, at any depth.
package xml

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

// Parse returns the tree of src, which is already decoded and at most
// tree.MaxSource long. The tree has no root element if src has no tag.
//
// If src was cut short, cut says where, and the tree is of what came.
func Parse(src string) (doc *tree.Document, cut error) {
	src = prepare(src)
	p := parse(src, nil)
	cut = p.cutShort()
	if len(p.unclosed) > 0 {
		p = parse(src, p.unclosed)
	}
	return p.out.Finish(), cut
}

func parse(src string, known []int) *parser {
	p := newParser(src, known)
	p.out = tree.NewBuilder(src)
	p.run()
	return p
}

// cutShort returns an error if the source, now read, ended before its root did. An
// element that is left open after the root, such as a script's warning, is no cut.
func (p *parser) cutShort() error {
	switch {
	case p.root == "" && hasPrefixFold(strings.TrimSpace(p.src), "<?xml"):
		return errors.New("the XML ends before its first element: it was cut short")
	case len(p.open) == 0 || p.open[0].name != p.root:
		return nil
	}
	return fmt.Errorf("the XML ends inside <%.80s>: it was cut short, so records may be missing", p.open[len(p.open)-1].name)
}

type parser struct {
	scanner
	nesting
	scope    scope
	entities entities
	root     string        // the name of the first element
	inSubset bool          // between the brackets of a doctype
	out      *tree.Builder // nil while nothing is to be kept
	records  *records      // nil when the whole document is wanted
}

func newParser(src string, known []int) *parser {
	return &parser{
		scanner:  scanner{src: src},
		nesting:  nesting{known: known, innermost: map[string]int{}},
		scope:    scope{innermost: map[string]int{}},
		entities: newEntities(len(src)),
	}
}

// run reads the source and returns where the elements without an end tag start.
func (p *parser) run() []int {
	for t := p.next(); t.kind != endOfInput; t = p.next() {
		switch t.kind {
		case startTag:
			p.startElement(t)
		case endTag:
			if depth := p.depthOfEnd(t.name); depth > 0 {
				p.abandon(depth)
				p.endElement()
			}
		case declarationToken:
			p.declare(t)
		default:
			p.content(t)
		}
	}
	for _, e := range p.open {
		p.unclosed = append(p.unclosed, e.start)
	}
	slices.Sort(p.unclosed)
	return p.unclosed
}

func (p *parser) declare(t token) {
	switch {
	case len(p.open) > 0:
	case t.name == "ENTITY":
		p.entities.declare(t.data)
	case strings.HasSuffix(t.data, "["):
		p.inSubset = true
	}
}

func (p *parser) content(t token) {
	switch {
	case p.inSubset:
		p.inSubset = t.kind != textToken || !strings.Contains(t.data, "]")
	case p.out == nil:
	case t.kind == commentToken:
		p.out.Comment(t.data)
	case t.kind == procInstToken:
		if !isXMLDeclaration(t.name) {
			p.out.ProcInst(t.name, t.data)
		}
	case len(p.open) == 0:
	case t.kind == cdataToken:
		p.out.Text(t.data)
	default:
		p.out.Text(p.entities.text(t.data))
	}
}

func (p *parser) startElement(t token) {
	p.inSubset = false
	if p.root == "" && !isVoid(t.name) {
		p.root = t.name
	}
	p.abandon(p.depthForStart(t.name))
	outer := len(p.scope.bindings)
	p.push(openElement{name: t.name, start: t.start, bindings: outer})
	p.attrs = withoutRepeats(p.attrs)
	for _, a := range p.attrs {
		if prefix, ok := declaredPrefix(a.name); ok {
			p.scope.bind(prefix, p.entities.attribute(a.value))
		}
	}
	if p.out == nil && p.records.wants(t.name) {
		p.out, p.records.depth = tree.NewBuilder(p.src), len(p.open)
		outer = max(0, outer-maxInherited)
	}
	if p.out != nil {
		p.writeElement(t.name, outer)
	}
	if t.empty || p.lacksEnd(t.start) && isVoid(t.name) {
		p.endElement()
	}
}

// writeElement opens an element that declares the bindings from the given one on.
func (p *parser) writeElement(name string, firstBinding int) {
	prefix, local := splitName(name)
	p.out.Open(prefix, local, p.scope.uri(prefix))
	for i := firstBinding; i < len(p.scope.bindings); i++ {
		if b := p.scope.bindings[i]; p.scope.innermost[b.prefix] == i+1 {
			p.out.Declare(b.prefix, b.uri)
		}
	}
	for _, a := range p.attrs {
		if _, ok := declaredPrefix(a.name); ok {
			continue
		}
		prefix, local := splitName(a.name)
		uri := ""
		if prefix != "" {
			uri = p.scope.uri(prefix)
		}
		p.out.Attr(prefix, local, uri, p.entities.attribute(a.value))
	}
}

// abandon ends the elements deeper than depth, which have no end tags.
func (p *parser) abandon(depth int) {
	for len(p.open) > depth {
		p.unclosed = append(p.unclosed, p.open[len(p.open)-1].start)
		p.endElement()
	}
}

func (p *parser) endElement() {
	p.scope.unwind(p.pop().bindings)
	if p.out == nil {
		return
	}
	p.out.Close()
	if p.records != nil && len(p.open) < p.records.depth {
		p.endRecord()
	}
}

func withoutRepeats(attrs []attribute) []attribute {
	if len(attrs) < 2 {
		return attrs
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(attrs, func(a attribute) bool {
		repeat := seen[a.name]
		seen[a.name] = true
		return repeat
	})
}
