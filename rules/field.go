package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/extract/clue"
	"github.com/skitter/skitter/selector"
)

// A field is the rule for one value of an item.
type field struct {
	name string
	at   *node
	clue *clue.Field
	// The steps, in the order in which they apply. Each may be absent.
	from   string
	column string // in a table
	markup *query
	html   bool
	re     *selector.Query
	path   *query
	kind   fieldType

	all, required bool
	// A constant is a `value` that no step changes; text is one that some step does.
	constant, fallback *any
	text               *string
}

func (c *compiler) field(pair yamltree.Pair, pg *page) *field {
	o := c.shorthand(pair.Value, fieldShape, "css")
	blank := c.isBlank(o)
	if blank {
		o = object{"all": o["all"], "type": o["type"], "required": o["required"], "default": o["default"]}
	} else if pg.format == "csv" && pair.Value.Kind == yamltree.Scalar {
		return c.columnField(pair)
	}
	f := &field{
		name: pair.Key.Text, at: pair.Value, from: c.choice(o["from"], "from", origins...),
		markup: c.query(o, "css", "xpath"), html: c.flag(o["html"]), re: c.compileQuery(o["re"], c.table.compiler("re")), path: c.query(o, "json"),
		kind: c.fieldType(o), all: c.flag(o["all"]), required: c.flag(o["required"]),
	}
	if n := o["default"]; n != nil {
		f.fallback = new(c.literal(n, c.publicText))
	}
	if n := o["value"]; n != nil {
		c.oneOf(o, "value", "css", "xpath")
		c.oneOf(o, "value", "from")
		if cmp.Or(o["re"], o["json"], o["type"], o["all"]) == nil {
			f.constant = new(c.literal(n, c.publicText))
		} else {
			text, _ := c.publicText(n)
			f.text = &text
		}
	}
	switch {
	case blank:
		f.constant = new(f.unread())
	case cmp.Or(o["css"], o["xpath"], o["re"], o["json"], o["value"], o["from"], o["html"]) == nil:
		c.refuse(pair.Value, `the field %s needs css, xpath, re, json, value or from; {xpath: "."} is the match itself`, f.name)
	case f.from == "url" && f.markup != nil:
		c.refuse(f.markup.at, "%s cannot read a URL; use re, or remove from: url", f.markup.language)
	case f.from == "page":
		c.checkFormat(f.markup, pg.format)
	case o["from"] == nil:
		c.checkInScope(f.markup, pg, ", or add from: page")
	}
	return f
}

// columnField reads the short form of a field in a table: the name of its column.
func (c *compiler) columnField(pair yamltree.Pair) *field {
	f := &field{name: pair.Key.Text, at: pair.Value}
	f.path = &query{language: "json", at: pair.Value, compiled: c.compileQuery(pair.Value, func(column string) (*selector.Query, error) {
		f.column = column
		return c.table.compiler("json")("$[" + string(encodeJSON(column)) + "]")
	})}
	return f
}

// publicText reads text that will be written into items.
func (c *compiler) publicText(n *node) (string, bool) {
	if c.holdsSecret(n) {
		c.refuse(n, "a secret argument cannot stand in a field, since items are stored and shown")
	}
	return c.text(n)
}

// fill sets the field in item. Its error makes the item invalid.
func (f *field) fill(item *skitter.Record, s scope, notes *clue.Notes) error {
	value, err := f.readOnce(s)
	if err != nil && f.fallback == nil {
		if f.required {
			return fmt.Errorf("field %s: %w", f.name, err)
		}
		return fmt.Errorf("field %s: %w; to keep such items, give the field default: null", f.name, err)
	}
	if f.fallback != nil && isMissing(value) {
		notes.StoodIn(item.Type, f.clue)
	}
	return f.set(item, value)
}

// set stores value. One that is missing gives way to what an earlier page found,
// and then to the default.
func (f *field) set(item *skitter.Record, value any) error {
	if isMissing(value) {
		switch earlier, _ := item.Get(f.name); {
		case !isMissing(earlier):
			return nil
		case f.fallback != nil:
			value = *f.fallback
		}
		if f.required && isMissing(value) {
			return fmt.Errorf("field %s is required, but %s found nothing", f.name, f.describe())
		}
	}
	item.Set(f.name, value)
	return nil
}

// unread returns the field's value for a page that could not be had.
func (f *field) unread() any {
	switch {
	case f.constant != nil:
		return *f.constant
	case f.all:
		return []any{}
	}
	return nil
}

// describe names the field's rule as the file has it.
func (f *field) describe() string {
	if q := cmp.Or(f.markup, f.path); q != nil {
		return fmt.Sprintf("%s %q (%s)", q.language, q.at.Text, q.at.Place)
	}
	return "its rule (" + f.at.Place.String() + ")"
}

// readOnce does not search the whole page again for each of its items.
func (f *field) readOnce(s scope) (any, error) {
	if f.from != "page" || s.isPage() {
		return f.read(s)
	}
	found, known := s.fromPage[f]
	if !known {
		if s.fromPage == nil {
			s.fromPage = map[*field]finding{}
		}
		found.value, found.err = f.read(s)
		s.fromPage[f] = found
	} else if err := s.meter.Spend(sizeOf(found.value)); err != nil {
		return nil, err
	}
	if list, ok := found.value.([]any); ok {
		return slices.Clone(list), found.err // a pipeline may change it
	}
	return found.value, found.err
}

func (f *field) read(s scope) (any, error) {
	switch {
	case f.constant != nil:
		return *f.constant, nil
	case f.all:
		return f.readAll(s)
	case f.re == nil && f.path == nil:
		return f.value(f.source(s, firstMatch), s.document)
	}
	// Each source is tried alone, so that one script that is not JSON does not hide the next.
	sources := f.source(s, allMatches)
	failure := sources.Err()
	for source := range sources.All() {
		match := f.refine(source, firstMatch)
		if match.Len() > 0 {
			return f.value(match, s.document)
		}
		failure = cmp.Or(failure, match.Err())
	}
	return nil, failure
}

func (f *field) readAll(s scope) (any, error) {
	sources := f.source(s, allMatches)
	list := make([]any, 0, sources.Len())
	for source := range sources.All() {
		matches := f.refine(source, allMatches)
		if matches.Err() != nil {
			return nil, matches.Err()
		}
		for match := range matches.All() {
			value, err := f.value(match, s.document)
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
	}
	return list, sources.Err()
}

func (f *field) value(match selector.Selection, doc *document) (any, error) {
	if match.Len() == 0 {
		return nil, match.Err()
	}
	if f.html && f.re == nil && f.path == nil {
		match = selector.Text(match.Get())
	}
	return f.kind.convert(match, doc)
}

func (f *field) source(s scope, opts []selector.Option) selector.Selection {
	if f.from == "page" {
		s = s.whole()
	}
	switch {
	case f.text != nil:
		return selector.Text(*f.text)
	case f.from == "url":
		return selector.Text(s.URL)
	case f.markup != nil:
		return s.find(f.markup, opts)
	case !s.isPage():
		return s.match
	case f.re != nil:
		return selector.Text(s.Text())
	case f.path != nil:
		return s.root("json")
	}
	return s.root("")
}

// refine applies re and json to one source.
func (f *field) refine(match selector.Selection, opts []selector.Option) selector.Selection {
	if f.re != nil && f.html {
		match = selector.Text(match.Get())
	}
	switch {
	case f.re != nil && f.path != nil:
		return match.Select(f.re, allMatches...).Select(f.path.compiled, opts...)
	case f.re != nil:
		return match.Select(f.re, opts...)
	case f.path != nil:
		return match.Select(f.path.compiled, opts...)
	}
	return match
}
