package rules

import (
	"cmp"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/allowance"
	"github.com/skitter/skitter/selector"
)

// A document is a response as one kind of page reads it.
type document struct {
	*skitter.Response
	format string
	json   *selector.Selection // parsed on first use
	meter  *allowance.Meter    // or nil
	// fromPage has what the fields that read the whole page found, which is the same for every item.
	fromPage map[*field]finding
}

type finding struct {
	value any
	err   error
}

func newDocument(resp *skitter.Response, format string) *document {
	return &document{Response: resp, format: cmp.Or(format, resp.Format())}
}

// root returns what a query on the whole page starts from. A JSONPath reads the
// body as JSON whatever its content type, which APIs often get wrong.
func (d *document) root(language string) selector.Selection {
	switch {
	case language == "json", language == "" && d.format == "json":
		if d.json == nil {
			d.json = new(selector.ParseJSON(d.Text()))
		}
		return *d.json
	case d.format == "xml":
		return d.XML()
	}
	return d.HTML()
}

// A scope is what an item's queries are relative to: a match of `each`, or else
// the whole page.
type scope struct {
	*document
	match selector.Selection
}

func (s scope) isPage() bool { return s.match.Len() == 0 }

func (s scope) find(q *query, opts []selector.Option) selector.Selection {
	if s.isPage() {
		return s.root(q.language).Select(q.compiled, opts...)
	}
	return s.match.Select(q.compiled, opts...)
}

func (d *document) whole() scope { return scope{document: d} }
