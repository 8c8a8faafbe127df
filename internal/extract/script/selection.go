package script

import (
	"cmp"
	"fmt"
	"html"
	"slices"

	"go.starlark.net/starlark"

	"github.com/skitter/skitter/selector"
)

// A selection is parsel's Selector or SelectorList.
type selection struct {
	opaque
	matches selector.Selection
	// picked stands in for matches in a list that is not the result of one query, such as a slice.
	picked []selector.Selection
	isList bool
}

func (s *selection) Type() string {
	if s.isList {
		return "SelectorList"
	}
	return "Selector"
}

func (s *selection) String() string {
	return fmt.Sprintf("<%s of %d: %.40q>", s.Type(), s.Len(), s.at(0).Get())
}

func (s *selection) Truth() starlark.Bool { return s.Len() > 0 }

func (s *selection) Len() int { return s.matches.Len() + len(s.picked) }

func (s *selection) at(i int) selector.Selection {
	if i < len(s.picked) {
		return s.picked[i]
	}
	return s.matches.At(i)
}

func (s *selection) Index(i int) starlark.Value { return &selection{matches: s.at(i)} }

func (s *selection) Slice(start, end, step int) starlark.Value {
	part := &selection{isList: true}
	for i := start; step > 0 && i < end || step < 0 && i > end; i += step {
		part.picked = append(part.picked, s.at(i))
	}
	return part
}

func (s *selection) Iterate() starlark.Iterator { return &selectionIterator{of: s} }

type selectionIterator struct {
	of   *selection
	next int
}

func (it *selectionIterator) Next(v *starlark.Value) bool {
	if it.next == it.of.Len() {
		return false
	}
	*v, it.next = it.of.Index(it.next), it.next+1
	return true
}

func (it *selectionIterator) Done() {}

func (s *selection) attribute(r *Run, name string) (starlark.Value, error) {
	if name != "attrib" {
		return nil, nil
	}
	attributes := starlark.NewDict(0)
	for name, value := range s.at(0).Attrs() {
		set(attributes, name, starlark.String(value))
	}
	return r.made(attributes)
}

func newSelector(c call) (starlark.Value, error) {
	var text, kind string
	if err := c.unpack("text", &text, "type??", &kind); err != nil {
		return nil, err
	}
	if err := c.spend(4, len(text)+valueSize); err != nil {
		return nil, err
	}
	var root selector.Selection
	switch kind {
	case "", "html":
		root = selector.ParseHTML(text)
	case "xml":
		root = selector.ParseXML(text, selector.LooseNamespaces())
	case "json":
		root = selector.ParseJSON(text)
	default:
		return nil, c.errorf("type must be html, xml or json")
	}
	return &selection{matches: root}, root.Err()
}

func selectionMethods() methods {
	return methods{
		"css": query(selector.Selection.CSS), "xpath": query(selector.Selection.XPath),
		"jsonpath": query(selector.Selection.JSON), "js": query(selector.Selection.JS),
		"get": getFirst, "extract_first": getFirst, "getall": getAll,
		"extract": func(c call) (starlark.Value, error) {
			if self[*selection](c).isList {
				return getAll(c)
			}
			return getFirst(c)
		},
		"re": func(c call) (starlark.Value, error) {
			var source starlark.Value
			if err := c.unpack("regex", &source); err != nil {
				return nil, err
			}
			found, err := self[*selection](c).search(c.Run, source, 0)
			return stringList(found), err
		},
		"re_first": func(c call) (starlark.Value, error) {
			var source starlark.Value
			var fallback starlark.Value = starlark.None
			if err := c.unpack("regex", &source, "default?", &fallback); err != nil {
				return nil, err
			}
			found, err := self[*selection](c).search(c.Run, source, 1)
			if len(found) == 0 {
				return fallback, err
			}
			return starlark.String(found[0]), err
		},
		"text": firstText, "schema": schema,
	}
}

// ownErrors keeps a failed query from failing the page by itself, so that attempt can catch it.
var ownErrors = []selector.Option{selector.OnError(nil)}

// query returns a method that runs a query. Its named arguments are XPath's variables.
func query(run func(selector.Selection, string, ...selector.Option) selector.Selection) function {
	return func(c call) (starlark.Value, error) {
		var text string
		if err := starlark.UnpackPositionalArgs(c.name, c.args, nil, 1, &text); err != nil {
			return nil, err
		}
		options, err := c.queryOptions()
		if err != nil {
			return nil, err
		}
		from, found := self[*selection](c), &selection{isList: true}
		if from.picked == nil {
			found.matches = run(from.matches, text, options...)
			return found, cmp.Or(found.matches.Err(), c.spend(1, 2*valueSize+found.Len()*slotSize))
		}
		for _, match := range from.picked {
			matches := run(match, text, options...)
			if err := cmp.Or(matches.Err(), c.step(), c.spend(matches.Len(), 2*valueSize)); err != nil {
				return nil, err
			}
			found.picked = slices.AppendSeq(found.picked, matches.All())
		}
		return found, nil
	}
}

func (c call) queryOptions() ([]selector.Option, error) {
	options := slices.Clip(ownErrors)
	for _, pair := range c.kwargs {
		name := asString(pair[0])
		switch value := toFloat(pair[1]).(type) {
		case *starlark.Dict: // namespaces={prefix: uri}
			for prefix, uri := range value.Entries() {
				options = append(options, selector.Namespace(asString(prefix), asString(uri)))
			}
		case starlark.String:
			options = append(options, selector.Var(name, string(value)))
		case starlark.Bool:
			options = append(options, selector.Var(name, bool(value)))
		default:
			f, ok := starlark.AsFloat(value)
			if !ok {
				return nil, c.errorf("$%s: %w", name, wrongType(value, "a string, a number or a bool"))
			}
			options = append(options, selector.Var(name, f))
		}
	}
	return options, nil
}

// get returns a match's markup or text, or the value of JSON.
func (r *Run) get(match selector.Selection) (starlark.Value, error) {
	if match.Kind() > selector.KindString {
		if _, isJSON := match.RawJSON(); isJSON {
			return r.fromJSON(match)
		}
	}
	return r.made(starlark.String(match.Get()))
}

func firstText(c call) (starlark.Value, error) {
	var fallback starlark.Value = starlark.None
	if err := c.unpack("default?", &fallback); err != nil || self[*selection](c).Len() == 0 {
		return fallback, err
	}
	return c.made(starlark.String(self[*selection](c).at(0).Text()))
}

func getFirst(c call) (starlark.Value, error) {
	s := self[*selection](c)
	if len(c.args)+len(c.kwargs) == 0 && s.Len() > 0 { // the common case, kept free of allocations
		return c.get(s.at(0))
	}
	var fallback starlark.Value = starlark.None
	var to conversion
	if err := c.unpack("default?", &fallback, "type??", &to.typeName, "format??", &to.Format, "locale??", &to.Locale); err != nil {
		return nil, err
	}
	read, err := c.reader(to)
	if err != nil || s.Len() == 0 {
		return fallback, err
	}
	value, err := read(s.at(0))
	if value == starlark.None && to.typeName != "" { // the match is blank
		return fallback, err
	}
	return value, err
}

func getAll(c call) (starlark.Value, error) {
	var to conversion
	if err := c.unpack("type??", &to.typeName, "format??", &to.Format, "locale??", &to.Locale); err != nil {
		return nil, err
	}
	s := self[*selection](c)
	read, err := c.reader(to)
	values := make([]starlark.Value, s.Len())
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = read(s.at(i))
	}
	return starlark.NewList(values), err
}

// search is parsel's re: the groups of each match in the markup of each member, with
// entities decoded. It stops at the first member that has a match if count is 1.
func (s *selection) search(r *Run, source starlark.Value, count int) (found []string, _ error) {
	p, err := patternOf(source, 0)
	if err != nil {
		return nil, err
	}
	for i := 0; i < s.Len() && (count == 0 || found == nil); i++ {
		member := s.at(i)
		markup := member.Get()
		matches, err := p.matches(r, markup, count)
		if err = cmp.Or(err, r.step(), r.spend(min(len(matches), 1), len(markup))); err != nil {
			return nil, err
		}
		for _, m := range matches {
			groups := m.groups(starlark.String(""))
			if len(groups) == 0 {
				groups = starlark.Tuple{m.group(0, nil)}
			}
			for _, group := range groups {
				text := asString(group)
				if member.Kind() == selector.KindElement {
					text = html.UnescapeString(text)
				}
				found = append(found, text)
			}
		}
	}
	return found, nil
}
