package field

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/skitter/skitter/internal/extract/htmltable"
	"github.com/skitter/skitter/internal/extract/outputlimit"
	"github.com/skitter/skitter/internal/extract/schema"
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
	{Key: "header", Tag: "header", Source: true, prepare: prepareHeader},
	{Key: "schema", Tag: "schema", Source: true, prepare: prepareSchema},
	{Key: "table", Tag: "table", Source: true, Argument: CSS, prepare: prepareTable},
	{Key: KeyColumn, Tag: "column", prepare: prepareColumn},
	{Key: KeyCSS, Tag: "css", Source: true, Argument: CSS, prepare: prepareQuery},
	{Key: KeyXPath, Tag: "xpath", Source: true, Argument: XPath, prepare: prepareQuery},
	{Key: "auto", Tag: "auto", Source: true, prepare: prepareAuto},
	{Key: "js", Tag: "js", prepare: prepareJS},
	{Key: KeyWithout, Tag: "without", Argument: CSS, prepare: prepareWithout},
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
	s.Search, s.GivesJSON = runQuery, s.Key == KeyJSON
	return nil
}

func prepareHeader(s *Step) error {
	s.Search = func(s *Step, env *Env, _ Value, _ bool) (Value, error) {
		var values []Value
		for _, value := range env.Header.Values(s.Argument) {
			values = append(values, Data(value))
		}
		return listOf(values), nil
	}
	if !httpguts.ValidHeaderFieldName(s.Argument) {
		return fmt.Errorf("%q is not a header's name", s.Argument)
	}
	return nil
}

func prepareSchema(s *Step) error {
	path, err := schema.Compile(s.Argument)
	s.GivesJSON, s.readsPage = true, path.HasType()
	s.Search = func(_ *Step, env *Env, in Value, _ bool) (Value, error) {
		found, err := env.Schema().Select(path, in.Selection())
		return Matches(found), err
	}
	return err
}

func prepareJS(s *Step) error {
	s.GivesJSON, s.Spreads = true, true
	s.Search = func(s *Step, env *Env, in Value, _ bool) (Value, error) {
		scripts := in.Selection()
		if in.IsPage() {
			scripts = env.Document.Parsed(CSS)
			if scripts.CSS("script", selector.FirstOnly(), selector.OnNoMatch(nil)).Len() == 0 || strings.Contains(env.Header.Get("Content-Type"), "script") {
				scripts = selector.Text(env.Document.Text()) // the page is itself a script
			}
		}
		return matchesOf(scripts.JS(s.Argument, allMatches...))
	}
	if strings.ContainsAny(s.Argument, " =;(") {
		return fmt.Errorf("%q is not a name; give only what the script assigns to, such as stores or app.data", s.Argument)
	}
	return nil
}

func prepareWithout(s *Step) error {
	without := *s
	s.Convert = func(env *Env, in Value) (Value, error) {
		rest := without.Input(env, in).Without(without.Argument, allMatches...)
		return Match(rest), rest.Err()
	}
	return nil
}

// prepareTable gives the rows of each table that the query finds.
func prepareTable(s *Step) error {
	s.Search = func(s *Step, env *Env, in Value, _ bool) (Value, error) {
		tables, err := runQuery(s, env, in, false)
		var rows []Value
		for match := range tables.All() {
			t, err := htmltable.Read(match.match)
			if err != nil {
				return Value{}, err
			}
			for i, row := range t.Rows {
				rows = append(rows, Value{form: matchForm, match: row.Element, data: tableRow{t, i}})
			}
			if err := env.Meter.Admit(len(rows) * outputlimit.Value * len(t.Headings)); err != nil {
				return Value{}, err
			}
		}
		return listOf(rows), err
	}
	return nil
}

type tableRow struct {
	table *htmltable.Table
	index int
}

func (r tableRow) Cell(heading string) (selector.Selection, error) {
	i, err := r.table.Column(heading)
	if err != nil {
		return selector.Selection{}, err
	}
	return r.table.Rows[r.index].Cells[i], nil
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
