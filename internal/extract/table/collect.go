package table

import (
	"errors"
	"fmt"
	"iter"
	"strings"
)

// MaxSize is the most bytes that a table of arguments may have.
const MaxSize = 64 << 20

// Arguments are one row of a table of arguments. The type converts to rules.Row.
type Arguments struct {
	Cells map[string]string
	Line  int
	Err   error
}

// Collect reads a table of arguments. It stops one row past [MaxRows], which the caller then refuses.
func Collect(read iter.Seq2[Row, error]) (rows []Arguments, _ error) {
	const maxColumns = 1000
	size := 0
	for from, err := range read {
		row := Arguments{Line: from.Line, Cells: map[string]string{}}
		if bad, ok := errors.AsType[*RowError](err); ok {
			row.Line, row.Err = bad.Line, bad.Err
		} else if err != nil {
			return nil, err
		} else if len(from.Cells) > maxColumns {
			return nil, fmt.Errorf("line %d has over %d columns; remove those that are not arguments", from.Line, maxColumns)
		}
		for i, cell := range from.Cells {
			column := from.Columns[i]
			size += len(cell)
			if _, repeated := row.Cells[column]; repeated {
				row.Err = fmt.Errorf("several columns are called %.80q; give each its own name", column)
			}
			// A column with no name and no text is only a gap in the sheet.
			if strings.TrimSpace(cell) != "" || column != fmt.Sprint("column ", i+1) {
				row.Cells[column] = cell
			}
		}
		if size > MaxSize {
			return nil, fmt.Errorf("it has over %d MiB; split it", MaxSize>>20)
		}
		rows = append(rows, row)
		if len(rows) > MaxRows {
			break
		}
	}
	return rows, nil
}
