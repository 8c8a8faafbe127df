package table

import (
	"errors"
	"iter"
	"strings"

	"github.com/skitter/skitter/selector"
)

// JSONLines yields a row for each line, which holds one object and has its own
// header. Null is an empty cell, and a list or object stays JSON. One array of
// objects will do too, and its rows are then numbered by their place.
func JSONLines(text string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		number := 0
		if strings.HasPrefix(strings.TrimSpace(text), "[") {
			array := selector.ParseJSON(text)
			if array.Err() != nil {
				yield(Row{}, array.Err())
			}
			for object := range array.Children().All() {
				number++
				if !yield(jsonRow(number, object)) {
					return
				}
			}
			return
		}
		jsonLines(text, 0)(yield)
	}
}

func jsonLines(text string, before int) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for row := range plainLines(text, before) {
			if !yield(jsonRow(row.Line, selector.ParseJSON(row.Cells[0]))) {
				return
			}
		}
	}
}

// PlainColumn names the one column of a file that has a value on each line.
const PlainColumn = "value"

// plainLines yields the lines that are not blank. They are numbered after the lines before.
func plainLines(text string, before int) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		header, number := newHeader([]string{PlainColumn}), before
		for line := range strings.Lines(lineEnds.Replace(text)) {
			number++
			line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
			if line != "" && !yield(Row{Line: number, Cells: []string{line}, Header: header}, nil) {
				return
			}
		}
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func jsonRow(number int, object selector.Selection) (Row, error) {
	if err := object.Err(); err != nil {
		return Row{}, &RowError{number, err}
	}
	if object.Kind() != selector.KindObject {
		return Row{}, &RowError{number, errors.New(`each line must hold one JSON object, such as {"name": "value"}`)}
	}
	members := object.Children()
	names := make([]string, 0, members.Len())
	for member := range members.All() {
		names = append(names, member.Name())
	}
	raw, _ := object.RawJSON()
	return Row{Line: number, Cells: members.Texts(), Header: newHeader(names), Object: raw}, nil
}
