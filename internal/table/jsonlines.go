package table

import (
	"errors"
	"iter"
	"strings"

	"github.com/skitter/skitter/selector"
)

// JSONLines yields a row for each line, which holds one object and has its own
// header. Null is an empty cell, and a list or object stays JSON.
func JSONLines(text string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			if line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")); line == "" {
				continue
			}
			if !yield(jsonRow(number, line)) {
				return
			}
		}
	}
}

func jsonRow(number int, line string) (Row, error) {
	object := selector.ParseJSON(line)
	if err := object.Err(); err != nil {
		return Row{}, &RowError{number, err}
	}
	if object.Kind() != selector.KindObject {
		return Row{}, &RowError{number, errors.New(`each line must hold one JSON object, such as {"name": "value"}`)}
	}
	members := object.JSON("$.*")
	names := make([]string, 0, members.Len())
	for member := range members.All() {
		names = append(names, member.Name())
	}
	return Row{Line: number, Cells: members.Texts(), Header: newHeader(names)}, nil
}
