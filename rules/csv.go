package rules

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/table"
	"github.com/skitter/skitter/selector"
)

// A CSV page is read as a JSON array with an object of strings for each row.

// columnInPath finds the names in $.price, @.price and $['unit price'].
var columnInPath = regexp.MustCompile(`[$@](?:\.([\pL_][\pL\pN_]*)|\['([^'\\]+)'\]|\["([^"\\]+)"\])`)

// columns returns the names by which a page's rules would ask for cells.
func (pg *page) columns() (names []string) {
	paths := []*query{pg.each, pg.where}
	for _, f := range pg.fields {
		if paths = append(paths, f.path); f.column != "" {
			names = append(names, f.column)
		}
	}
	for _, f := range pg.follows {
		paths = append(paths, f.query)
	}
	if pg.then != nil {
		paths = append(paths, pg.then.query)
	}
	for _, q := range paths {
		if q != nil && q.language == "json" {
			for _, groups := range columnInPath.FindAllStringSubmatch(q.compiled.String(), -1) {
				names = append(names, strings.Join(groups[1:], ""))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readCSV names each column as the rules spell it, if they ask for it. A bad row
// is dropped as an invalid item.
func readCSV(p *skitter.Page, wanted []string) (selector.Selection, error) {
	array := []byte{'['}
	var columns []column
	for row, err := range table.CSV(p.Text(), table.Options{Expect: wanted}) {
		if _, local := errors.AsType[*table.RowError](err); err != nil && !local && columns == nil {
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
		var object skitter.Record
		for _, c := range columns {
			object.Set(c.name, strings.TrimSpace(row.Cells[c.index]))
		}
		encoded, _ := object.MarshalJSON() // strings always encode
		if array = append(array, encoded...); len(array) > maxRowsSize {
			return selector.Selection{}, errors.New("the table takes over 512 MiB with a name on every cell; read it with a Go spider, a row at a time")
		}
	}
	rows := selector.ParseJSON(string(append(array, ']')))
	return rows, rows.Err()
}

const maxRowsSize = 512 << 20

type column struct {
	name  string
	index int
}

func nameColumns(header *table.Header, wanted []string) (columns []column, err error) {
	for i, written := range header.Columns {
		before := len(columns)
		for _, name := range wanted {
			if table.Key(name) != table.Key(written) {
				continue
			}
			found, err := header.Index(name)
			if err != nil {
				return nil, err // two columns have the name
			}
			if found == i {
				columns = append(columns, column{name, i})
			}
		}
		if len(columns) == before {
			columns = append(columns, column{written, i})
		}
	}
	return columns, nil
}
