package xml

import (
	"iter"

	"github.com/skitter/skitter/internal/base/tree"
)

// maxInherited is how many of its ancestors' declarations a record lists, the
// innermost first. Its names are resolved against all of them regardless.
const maxInherited = 128

// Records yields each element called name as a document of its own, in which the
// namespaces of its ancestors are declared. No tree is built for the rest, so
// memory beyond src is that of one record. A name without a prefix matches in
// any namespace; one with a prefix matches as written. A match inside a record
// is part of that record.
//
// If src ends before its root does, as a cut-off download does, the last
// pair is an error, and a record that was cut is not yielded.
func Records(src, name string) iter.Seq2[*tree.Document, error] {
	return func(yield func(*tree.Document, error) bool) {
		src := prepare(src)
		p := newParser(src, newParser(src, nil).run())
		p.records = &records{name: name, yield: yield}
		p.run()
		if cut := p.cutShort(); cut != nil && !p.records.stopped {
			yield(nil, cut)
		}
	}
}

type records struct {
	name    string
	yield   func(*tree.Document, error) bool
	depth   int // of the record being built
	stopped bool
}

func (r *records) wants(name string) bool {
	if r == nil || r.stopped {
		return false
	}
	_, local := splitName(name)
	return name == r.name || local == r.name
}

func (p *parser) endRecord() {
	doc := p.out.Finish()
	p.out = nil
	if !p.records.yield(doc, nil) {
		p.records.stopped, p.pos = true, len(p.src)
	}
}
