package feed

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/internal/web/remote"
)

// The limits of a table that is read whole.
const (
	maxRows     = 10 * table.MaxRows // with room for empty ones, which a table passes over
	maxRowBytes = 64 << 20
)

// A RowSource is a table to read.
type RowSource struct {
	Path  string   // of a file
	URL   *url.URL // of a database
	Query string   // for a database

	Expect  []string          // names of columns, which tell a workbook's table from its other sheets
	OnSheet func(name string) // if not nil, is told which sheet is read
}

// A RowReader passes each row of a table to add, and stops at add's error.
type RowReader func(ctx context.Context, from RowSource, add func(cells []string) error) error

// ReadsRows reports whether source is for ReadRows: a URL, or a file in a
// format that a plug-in reads.
func ReadsRows(source string) bool {
	name := readerName(source)
	_, ok := readers.find(name)
	return ok || name == "xlsx" || schemeOf(source) != ""
}

func readerName(source string) string {
	if scheme := schemeOf(source); scheme != "" {
		return scheme
	}
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(source), "."))
}

// ReadRows returns a table as text, as a CSV reader would. Of a spreadsheet that
// is the first visible sheet, with row n at index n-1; rows may be
// short or empty. Of a database it is the names of the query's columns and then
// its rows, where NULL is empty; the query can change nothing.
func ReadRows(ctx context.Context, source, query string) ([][]string, error) {
	return readRows(ctx, source, RowSource{Query: query})
}

// ReadSheet is [ReadRows] for a source without a query. Of a workbook it reads the sheet
// whose header has the expected names, and returns that sheet's name too.
func ReadSheet(ctx context.Context, source string, expect []string) (rows [][]string, sheet string, err error) {
	rows, err = readRows(ctx, source, RowSource{Expect: expect, OnSheet: func(name string) { sheet = name }})
	return rows, sheet, err
}

func readRows(ctx context.Context, source string, from RowSource) (rows [][]string, err error) {
	size := 0
	err = EachRow(ctx, source, from, func(cells []string) error {
		for _, cell := range cells {
			size += len(cell) + 16 // an empty cell takes room too
		}
		if len(rows) > maxRows || size > maxRowBytes {
			return Refusef("it has over %d rows or %d MiB; split it", table.MaxRows, maxRowBytes>>20)
		}
		rows = append(rows, cells)
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", redact(source), err)
	}
	return rows, nil
}

// EachRow passes the rows of source to add, one at a time. It fills in the Path or URL of from.
func EachRow(ctx context.Context, source string, from RowSource, add func(cells []string) error) (err error) {
	name, isURL, query := readerName(source), schemeOf(source) != "", from.Query
	reader, ok := readers.find(name)
	switch {
	case !ok && pluginOf[name].readsRows:
		return notLinked(name)
	case !ok:
		return Refusef("rows cannot be read from %q, only from %s", name, strings.Join(readers.names(), ", "))
	case isURL && strings.TrimSpace(query) == "":
		return Refusef("a database needs a query, such as SELECT * FROM sources")
	case !isURL && query != "":
		return Refusef("only a database takes a query")
	case isURL:
		if from.URL, err = remote.ParseURL(source); err != nil {
			return err
		}
	default:
		from.Path = source
	}
	return reader.rows(ctx, from, add)
}
