package field

import (
	"errors"
	"fmt"

	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/selector"
)

// A Kind is a kind of step that has one argument, such as css.
type Kind struct {
	// Key names it in a rule file, and Tag in a struct tag.
	Key, Tag string
	// Source says that it chooses where to start. A field has at most one such key.
	Source bool
	// Argument is the language of its argument, if that is a query.
	Argument Language
	// prepare completes a step that has its key, text and query.
	prepare func(s *Step) error
}

// Kinds has every kind, in the order in which the keys of one field apply.
var Kinds = []Kind{
	{Key: KeyColumn, Tag: "column", prepare: prepareColumn},
	{Key: KeyCSS, Tag: "css", Source: true, Argument: CSS, prepare: prepareQuery},
	{Key: KeyXPath, Tag: "xpath", Source: true, Argument: XPath, prepare: prepareQuery},
	{Key: "auto", Tag: "auto", Source: true, prepare: prepareAuto},
	{Key: KeyRe, Tag: "re", Argument: Re, prepare: prepareQuery},
	{Key: KeyJSON, Tag: "jsonpath", Argument: JSONPath, prepare: prepareQuery},
}

// Step returns a step of this kind. If the kind has an Argument, query is text compiled.
// With an error the step is still good for messages.
func (k Kind) Step(text string, query *selector.Query) (Step, error) {
	s := Step{Key: k.Key, Text: text, Argument: text, Language: k.Argument, Query: query}
	err := k.prepare(&s)
	return s, err
}

func prepareQuery(s *Step) error {
	s.Search = runQuery
	return nil
}

func prepareColumn(s *Step) (err error) {
	s.Query, err = selector.CompileJSON("$[" + string(JSON(s.Argument)) + "]")
	s.Search = func(s *Step, env *Env, in Value, _ bool) (Value, error) {
		row, isRow := in.data.(Row)
		if !isRow {
			row = env.Row
		}
		if row != nil {
			cell, err := row.Cell(s.Argument)
			return Matches(cell), err
		}
		object := in.Selection()
		if object.Kind() != selector.KindObject {
			return Value{}, Mistake{errors.New("column reads a row of a table or of a CSV file")}
		}
		if exact := object.Select(s.Query, firstMatch...); exact.Len() > 0 {
			return Matches(exact), nil
		}
		return member(object, s.Argument)
	}
	return err
}

// member returns an object's member, whose name is matched as loosely as a column's.
func member(object selector.Selection, name string) (found Value, err error) {
	key := table.Key(name)
	for m := range object.Children().All() {
		if table.Key(m.Name()) != key {
			continue
		}
		if found.Len() > 0 {
			return Value{}, fmt.Errorf("several columns are called %q; spell the name as the table does", name)
		}
		found = Matches(m)
	}
	return found, nil
}
