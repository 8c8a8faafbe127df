package rules

import (
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/internal/feed"
)

// A rowFile is the file of a for_each or of a table. It is read anew, as a stream, for each use.
type rowFile struct {
	path string
	// needed are the columns that the request has. names also has those that the rest of
	// the rule file reads, and gives each column its spelling.
	needed, names []string
	// mayBePlain says that a text file has a value on each line, and no header.
	mayBePlain bool
}

func (f rowFile) rows(yield func(dataRow, error) bool) {
	var header *table.Header
	var names [][]string
	for row, err := range f.read {
		if err == nil && row.Header != header {
			header, names = row.Header, f.spell(row.Columns)
			if row.Object == nil { // an object may leave a member out
				err = f.checkColumns(header)
			}
		}
		var data *skitter.Record
		if err == nil {
			data, err = recordOf(row, names)
		}
		if !yield(dataRow{row.Line, data}, err) {
			return
		}
	}
}

func (f rowFile) checkColumns(header *table.Header) error {
	for _, name := range f.needed {
		if _, err := header.Index(name); err != nil {
			return err
		}
	}
	return nil
}

// spell returns, for each column, every way in which the rule file spells its name, or
// else its own.
func (f rowFile) spell(columns []string) [][]string {
	spelt := make([][]string, len(columns))
	for i, column := range columns {
		for _, name := range f.names {
			isOwn := name == column || table.Key(name) == table.Key(column) && !slices.Contains(columns, name)
			if isOwn && !slices.Contains(spelt[i], name) {
				spelt[i] = append(spelt[i], name)
			}
		}
		if spelt[i] == nil {
			spelt[i] = []string{column}
		}
	}
	return spelt
}

// recordOf gives text for a cell, and keeps the type of a JSON value.
func recordOf(row table.Row, names [][]string) (*skitter.Record, error) {
	var object, data skitter.Record
	if row.Object != nil {
		if err := object.UnmarshalJSON(row.Object); err != nil {
			return nil, &table.RowError{Line: row.Line, Err: err}
		}
	}
	for i, spellings := range names {
		value, isJSON := object.Get(row.Columns[i])
		if !isJSON {
			value = strings.TrimFunc(row.Cells[i], isInvisible)
		}
		for _, name := range spellings {
			data.Set(name, value)
		}
	}
	return &data, nil
}

func (f rowFile) read(yield func(table.Row, error) bool) {
	o := table.Options{Expect: f.names}
	if feed.ReadsRows(f.path) {
		o.Sheet = true
		table.Cells(f.sheet, o)(yield)
		return
	}
	file, err := os.Open(f.path)
	if err != nil {
		yield(table.Row{}, errors.Unwrap(err))
		return
	}
	defer file.Close()
	f.text(file, o)(yield)
}

func (f rowFile) text(file io.Reader, o table.Options) iter.Seq2[table.Row, error] {
	extension := strings.ToLower(filepath.Ext(f.path))
	o.Plain = f.mayBePlain && extension != ".csv" && extension != ".tsv"
	return table.Stream(f.path, file, o)
}

func (f rowFile) sheet(yield func(table.Record) bool) {
	line, stopped := 0, errors.New("no more rows are wanted")
	err := feed.EachRow(context.Background(), f.path, feed.RowSource{Expect: f.names}, func(cells []string) error {
		line++
		if !yield(table.Record{Line: line, Cells: cells}) {
			return stopped
		}
		return nil
	})
	if err != nil && !errors.Is(err, stopped) {
		yield(table.Record{Line: line + 1, Err: err})
	}
}
