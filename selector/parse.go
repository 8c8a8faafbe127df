package selector

import (
	"fmt"
	"iter"

	"github.com/skitter/skitter/internal/base/jslit"
	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/html"
	"github.com/skitter/skitter/selector/internal/jsondoc"
	"github.com/skitter/skitter/selector/internal/query"
	"github.com/skitter/skitter/selector/internal/xml"
)

// ParseHTML parses UTF-8 as a browser does and selects the root element. Table
// rows in a piece of a page that has no <table> get one. It fails only on more than 512 MiB.
func ParseHTML(src string, opts ...Option) Selection { return parse(src, opts, htmlItem) }

// ParseXML parses UTF-8, repairing what is not well-formed, and selects the
// root element, or the document if it has none. It fails only on more than 512 MiB,
// and under [RequireWhole].
func ParseXML(src string, opts ...Option) Selection {
	return parse(src, opts, func(src string, _ bool) (item, error) {
		doc, cut := xml.Parse(src)
		if cut != nil && (*options)(nil).with(opts).whole {
			return item{}, cut
		}
		return rootItem(doc, false), nil
	})
}

// XMLRecords yields each element called name as the root of a document of its
// own, so that memory beyond src is that of one record. A name without a prefix
// matches in any namespace. If src was cut short, the last Selection has an Err.
func XMLRecords(src, name string, opts ...Option) iter.Seq[Selection] {
	return func(yield func(Selection) bool) {
		s := Text(src, opts...)
		if s.err != nil {
			yield(s)
			return
		}
		for record, err := range xml.Records(src, name) {
			if err != nil {
				s = s.fail(new(s.options.with(nil)), err)
			} else {
				s.items = []item{rootItem(record, false)}
			}
			if !yield(s) {
				return
			}
		}
	}
}

// ParseJSON selects the value that src holds. Numbers keep their digits, and
// objects the order of their keys. It also reads JSON as sites write it: with
// comments, trailing commas or raw line breaks, as a JavaScript literal, after a
// guard such as )]}' or as JSONP. Anything else, such as JSON that was cut short,
// is an error that says where.
func ParseJSON(src string, opts ...Option) Selection { return parse(src, opts, jsonItem) }

// Text selects a plain string, for [Selection.Re] and [Selection.JSON].
func Text(s string, opts ...Option) Selection {
	return parse(s, opts, func(s string, _ bool) (item, error) {
		return item{source: &source{values: []query.Value{query.StringValue(s)}}}, nil
	})
}

type parser func(src string, scripting bool) (item, error)

func (read parser) limited(src string, scripting bool) (item, error) {
	if len(src) > tree.MaxSource {
		return item{}, fmt.Errorf("the document has %d bytes, over the limit of %d MiB", len(src), tree.MaxSource>>20)
	}
	return read(src, scripting)
}

func parse(src string, opts []Option, read parser) Selection {
	var s Selection
	if len(opts) > 0 {
		s.options = new(s.options.with(opts))
		s.options.env.FirstOnly = false
	}
	o := s.options.with(nil)
	if o.err != nil {
		return s.fail(&o, o.err)
	}
	root, err := read.limited(src, o.scripting)
	if err != nil {
		return s.fail(&o, err)
	}
	s.items = []item{root}
	return s
}

func htmlItem(src string, scripting bool) (item, error) {
	return rootItem(html.Parse(src, html.Options{Scripting: scripting, BareRows: true}), scripting), nil
}

func rootItem(t *tree.Document, scripting bool) item {
	from := &source{markup: &query.Document{Document: t}, scripting: scripting}
	return item{from, query.At(max(t.RootElement(), tree.Root))}
}

func jsonItem(src string, _ bool) (item, error) {
	d, err := jsondoc.Parse(src, jslit.Unwrap)
	return item{source: &source{json: d}}, err
}

// embeddedJSONItem reads the text of a node. It takes no JSONP, since any script
// that calls a function would pass for that.
func embeddedJSONItem(src string, _ bool) (item, error) {
	d, err := jsondoc.Parse(src, jslit.Repair)
	return item{source: &source{json: d}}, err
}
