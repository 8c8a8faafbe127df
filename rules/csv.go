package rules

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/selector"
)

// A CSV page is read as a JSON array with an object of strings for each row.

// columnInPath finds the names in $.price, @.price and $['unit price'].
var columnInPath = regexp.MustCompile(`[$@](?:\.([\pL_][\pL\pN_]*)|\['([^'\\]+)'\]|\["([^"\\]+)"\])`)

// columns returns the names by which a page's rules would ask for cells.
func (pg *page) columns() (names []string) {
	queries, fields := []*query{pg.each, pg.where}, pg.fields
	if pg.then != nil {
		queries, fields = append(queries, pg.then.query), slices.Concat(fields, pg.then.fields)
	}
	for _, f := range fields {
		queries = append(queries, &query{Chain: f.Chain})
	}
	for _, f := range pg.follows {
		queries = append(queries, f.query)
	}
	for _, q := range queries {
		if q == nil {
			continue
		}
		for step := range q.Walk {
			names = append(names, columnsOf(step)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func columnsOf(step *field.Step) (names []string) {
	switch step.Key {
	case field.KeyColumn:
		return []string{step.Argument}
	case field.KeyJSON:
		for _, groups := range columnInPath.FindAllStringSubmatch(step.Argument, -1) {
			names = append(names, strings.Join(groups[1:], ""))
		}
	}
	return names
}

// readCSV names each column as the rules spell it, if they ask for it. A bad row
// is dropped as an invalid item. An error that loses the rest of the table fails the page.
func readCSV(p *skitter.Page, wanted []string) (selector.Selection, error) {
	array := []byte{'['}
	var columns []column
	for row, err := range table.CSV(p.Text(), table.Options{Expect: wanted, MayBeCut: !p.Truncated}) {
		if _, local := errors.AsType[*table.RowError](err); err != nil && !local && (columns == nil || !p.Truncated) {
			return selector.Selection{}, err
		} else if err != nil {
			p.Drop(err)
			continue
		}
		if columns != nil {
			array = append(array, ',')
		} else if columns, err = nameColumns(row.Header, wanted); err != nil {
			return selector.Selection{}, err
		}
		if array = appendRow(array, columns, row.Cells); len(array) > maxRowsSize {
			return selector.Selection{}, errors.New("the table takes over 512 MiB with a name on every cell; read it with a Go spider, a row at a time")
		}
	}
	if len(wanted) > 0 && !hasAnyColumn(p.Text(), columns, wanted) {
		return selector.Selection{}, fmt.Errorf("the table has none of the columns %q; it begins %.80q", wanted, p.Text())
	}
	rows := selector.ParseJSON(string(append(array, ']')))
	return rows, rows.Err()
}

// hasAnyColumn is false for an error message in the place of a table. Without rows, and so
// without columns, the text is at most a header.
func hasAnyColumn(text string, columns []column, wanted []string) bool {
	if columns == nil {
		header := table.Key(text)
		return header == "" || slices.ContainsFunc(wanted, func(name string) bool { return strings.Contains(header, table.Key(name)) })
	}
	return slices.ContainsFunc(wanted, func(name string) bool {
		key := field.JSON(name)
		return slices.ContainsFunc(columns, func(c column) bool { return bytes.Equal(c.key, key) })
	})
}

const maxRowsSize = 512 << 20

type column struct {
	key   []byte // its name in JSON
	index int
}

// appendRow writes the object itself, since filling a Record is quadratic in its fields.
func appendRow(dst []byte, columns []column, cells []string) []byte {
	dst = append(dst, '{')
	for i, c := range columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendText(append(append(dst, c.key...), ':'), strings.TrimSpace(cells[c.index]))
	}
	return append(dst, '}')
}

func appendText(dst []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError }) {
		return append(dst, field.JSON(text)...)
	}
	return append(append(append(dst, '"'), text...), '"')
}

func nameColumns(header *table.Header, wanted []string) (columns []column, err error) {
	spellings := map[string][]string{}
	for _, name := range wanted {
		spellings[table.Key(name)] = append(spellings[table.Key(name)], name)
	}
	places := map[string]int{}
	add := func(name string, index int) {
		if place, repeated := places[name]; repeated { // the last of a name wins
			columns[place].index = index
			return
		}
		places[name], columns = len(columns), append(columns, column{field.JSON(name), index})
	}
	for i, written := range header.Columns {
		named := false
		for _, name := range spellings[table.Key(written)] {
			found, err := header.Index(name)
			if err != nil {
				return nil, err // two columns have the name
			}
			if found == i {
				add(name, i)
				named = true
			}
		}
		if !named {
			add(written, i)
		}
	}
	return columns, nil
}
