package scan

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/skitter/skitter/internal/extract/allowance"
	"github.com/skitter/skitter/internal/extract/clue"
	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/selector"
)

// maxDepth stops a type that contains itself, if its query matches the element
// that it starts from.
const maxDepth = 100

var errTooDeep = TagError{fmt.Errorf(`structs nest over %d deep; begin a recursive field's query with ":scope >"`, maxDepth)}

// A Page gives a document in each of its readings, on demand.
type Page struct {
	URL                string
	Markup, Text, JSON func() selector.Selection
	Resolve            func(href string) (string, error)
	Cell               func(column string) (string, error) // nil but for a table's row
	Notes              *clue.Notes                         // or nil
	Meter              *allowance.Meter                    // or nil

	fromPage map[*field]selector.Selection
}

// A scope is where queries start: at match if there is one, else at the page.
type scope struct {
	*Page
	match     selector.Selection
	depth     int
	isDefault bool
	itemType  string // that the struct is, or is embedded in
	embedded  bool
}

// Whole fills the struct that target points to from the page.
func Whole(page *Page, target any) error {
	f, into, err := prepare(target)
	if err != nil {
		return err
	}
	if into.Kind() != reflect.Struct || isText(into.Type()) && !hasQueries(into.Type()) {
		return TagError{fmt.Errorf("cannot scan a whole page into %s; pass a struct, or a selection to ScanFrom", into.Type())}
	}
	return f.store(scope{Page: page}, selector.Selection{}, into)
}

// From fills target from the first match or, if it is a slice, from each.
func From(page *Page, matches selector.Selection, target any) error {
	f, into, err := prepare(target)
	if err != nil {
		return err
	}
	if matches.Len() == 0 && matches.Err() == nil && !f.isList {
		return errors.New("the selection to scan is empty")
	}
	return f.fill(scope{Page: page}, matches, into)
}

func prepare(target any) (*field, reflect.Value, error) {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return nil, pointer, TagError{fmt.Errorf("cannot scan into %T; pass a pointer, as in &item", target)}
	}
	f, err := planFor(pointer.Type().Elem())
	return f, pointer.Elem(), err
}

func (p *plan) store(in scope, match selector.Selection, into reflect.Value) error {
	if in.depth++; in.depth > maxDepth {
		return errTooDeep
	}
	in.match = match.First()
	if !in.embedded {
		in.itemType = p.itemType
	}
	in.Notes.Read(clue.Reading{Type: in.itemType, Fields: p.described, InMatch: in.match.Len() > 0})
	for i := range p.fields {
		f := &p.fields[i]
		in.embedded = f.isEmbedded
		if err := f.scan(in, into.Field(f.index)); errors.Is(err, errTooDeep) {
			return err
		} else if err != nil {
			if f.described != nil {
				in.Notes.Refused(in.itemType, f.described.Name)
			}
			return fmt.Errorf("field %s: %w", f.name, err)
		}
	}
	return nil
}

func (f *field) scan(in scope, into reflect.Value) error {
	if f.group != nil {
		return f.group.store(in, in.match, into)
	}
	matches, err := f.findOnce(in)
	if err != nil {
		return err
	}
	into.SetZero()
	return f.fill(in, matches, into)
}

// findOnce does not search the whole page again for each member of a list.
func (f *field) findOnce(in scope) (selector.Selection, error) {
	if f.from != "page" || in.match.Len() == 0 {
		return f.find(in)
	}
	if matches, known := in.fromPage[f]; known {
		return matches, nil
	}
	matches, err := f.find(in)
	if err == nil {
		if in.fromPage == nil {
			in.fromPage = map[*field]selector.Selection{}
		}
		in.fromPage[f] = matches
	}
	return matches, err
}

func (f *field) find(in scope) (selector.Selection, error) {
	matches, err := f.start(in)
	if err != nil {
		return matches, err
	}
	last := cmp.Or(f.json, f.re, f.markup)
	for _, query := range [...]*selector.Query{f.markup, f.re, f.json} {
		switch {
		case query == nil:
		case query == last && !f.isList:
			matches = matches.Select(query, selector.FirstOnly())
		default:
			matches = matches.Select(query)
		}
	}
	return matches, nil
}

func (f *field) start(in scope) (selector.Selection, error) {
	switch {
	case f.from == "url":
		return selector.Text(in.URL), nil
	case f.column != "" && in.Cell == nil:
		return in.match, TagError{errors.New("the column tag is for Row.Scan")}
	case f.column != "":
		cell, err := in.Cell(f.column)
		return selector.Text(cell), err
	case f.from == "" && in.match.Len() > 0:
		if f.markup != nil && f.markup.FromRoot() && in.match.Kind() == selector.KindElement && in.match.Parent().Len() > 0 {
			return in.match, TagError{fmt.Errorf(`%s searches the whole page, not the match; begin it with "." or add from:"page"`, f.markup)}
		}
		return in.match, nil
	case f.markup == nil && f.re != nil:
		return in.Text(), nil
	case f.markup == nil && f.json != nil:
		return in.JSON(), nil
	}
	return in.Markup(), nil
}

func (f *field) fill(in scope, matches selector.Selection, into reflect.Value) error {
	err := cmp.Or(matches.Err(), in.Meter.Spend(allowance.Value))
	switch {
	case err != nil:
		return err
	case f.isList:
		err = f.fillList(in, matches, into)
	case matches.Len() == 0 || matches.Kind() == selector.KindNull:
		err = convert.ErrEmpty
	default:
		err = f.store(in, matches, into)
	}
	switch isEmpty := errors.Is(err, convert.ErrEmpty); {
	case err == nil:
		return nil
	case f.fallback != nil:
		in.Notes.StoodIn(in.itemType, f.described)
		return f.storeDefault(in, into)
	case !isEmpty:
		return err
	case f.required && matches.Len() == 0:
		return errors.New("it is required, but nothing matches")
	case f.required:
		return errors.New("it is required, but its match is blank")
	case !f.isList:
		in.Notes.StoodIn(in.itemType, f.described)
		into.SetZero()
	}
	return nil
}

// fillList keeps a zero for a blank match, so that lists stay in step.
func (f *field) fillList(in scope, matches selector.Selection, into reflect.Value) error {
	if matches.Len() == 1 && isListItself(matches, into.Type().Elem()) {
		matches = matches.Children()
	}
	into.Set(reflect.MakeSlice(into.Type(), matches.Len(), matches.Len()))
	if matches.Len() == 0 {
		return convert.ErrEmpty
	}
	for i := range matches.Len() {
		match := matches.At(i)
		if match.Kind() == selector.KindNull {
			continue
		}
		if err := f.store(in, match, into.Index(i)); errors.Is(err, convert.ErrEmpty) {
			into.Index(i).SetZero()
		} else if errors.Is(err, errTooDeep) {
			return err // or a hundred places would bury it
		} else if err != nil {
			return fmt.Errorf("match %d: %w", i+1, err)
		}
	}
	return nil
}

// isListItself reports whether a lone match is the JSON array to fill a list
// from, or null in its place, rather than the list's one member.
func isListItself(match selector.Selection, member reflect.Type) bool {
	if match.Kind() != selector.KindArray {
		return match.Kind() == selector.KindNull
	}
	children := match.Children()
	return member.Kind() != reflect.Slice || children.Len() == 0 || children.Kind() == selector.KindArray
}

func (f *field) storeDefault(in scope, into reflect.Value) error {
	in.isDefault = true
	into.SetZero()
	if err := f.store(in, selector.Text(*f.fallback), into); !errors.Is(err, convert.ErrEmpty) {
		return err
	}
	into.SetZero()
	return nil
}
