package table

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// sampleSize is how many rows decide the delimiter and the header.
const sampleSize = 50

// A Record is one line of cells, from text or from a sheet.
type Record struct {
	Line  int
	Cells []string
	Err   error // ends the table

	rest         string // the text from the record's start
	unterminated bool   // the text ends with no line ending after it
}

// Cells finds the header among the records and yields the rows below it. Empty
// rows are skipped and short ones filled up. One with more cells than the header's
// row is a [*RowError], except in a [Options.Sheet].
func Cells(records iter.Seq[Record], o Options) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		t := &sheet{options: o, yield: yield}
		if o.Columns != nil {
			t.header = newHeader(o.Columns)
		}
		for r := range records {
			if r.Err != nil {
				if t.flush() {
					yield(Row{}, fmt.Errorf("line %d: %w", r.Line, r.Err))
				}
				return
			}
			if filled(r.Cells) == 0 {
				continue
			}
			t.held = append(t.held, r)
			if (t.header != nil || len(t.held) == sampleSize) && !t.flush() {
				return
			}
		}
		t.flush()
	}
}

type sheet struct {
	options Options
	yield   func(Row, error) bool
	header  *Header
	margin  int // empty columns to the left of the table
	reach   int // how many cells the header's row has, with the empty ones at its end
	held    []Record
}

// flush yields the records held back, and reports whether more are wanted.
func (t *sheet) flush() bool {
	rows := t.held
	t.held = t.held[:0]
	if t.header == nil && len(rows) > 0 {
		rows = rows[findHeader(rows, t.options.Expect):]
		t.margin, t.reach = extent(rows[0].Cells), len(rows[0].Cells)
		for _, r := range rows {
			t.margin = min(t.margin, slices.IndexFunc(r.Cells, hasText))
		}
		t.header, rows = newHeader(rows[0].Cells[t.margin:extent(rows[0].Cells)]), rows[1:]
	}
	for _, r := range rows {
		if !t.yield(t.row(r)) {
			return false
		}
	}
	return true
}

func (t *sheet) row(r Record) (Row, error) {
	// A cell to the right of the header is a remark, if no stray delimiter can have put it there.
	if end := extent(r.Cells); end > t.margin+len(t.header.Columns) && (t.options.Sheet || end <= t.reach) {
		t.header = newHeader(slices.Concat(t.header.Columns, make([]string, end-t.margin-len(t.header.Columns))))
	}
	width := len(t.header.Columns)
	if extent(r.Cells) > t.margin+width || slices.IndexFunc(r.Cells, hasText) < t.margin {
		return Row{}, &RowError{r.Line, fmt.Errorf("a cell lies outside the header's %d columns; name its column, or put a value that holds the delimiter in quotes", width)}
	}
	cells := r.Cells[t.margin:]
	cells = append(cells, make([]string, max(width-len(cells), 0))...)
	return Row{Line: r.Line, Cells: cells[:width], Header: t.header}, nil
}

// findHeader returns the first row with the most expected names, else the first
// that spans the table. A title or a note fills only a cell or two of its row.
func findHeader(rows []Record, expect []string) int {
	best, most := 0, 0
	for i, r := range rows {
		if n := countNames(r.Cells, expect); n > most {
			best, most = i, n
		}
	}
	if most > 0 {
		return best
	}
	trimmed := make([]Record, len(rows))
	for i, r := range rows {
		trimmed[i].Cells = r.Cells[:extent(r.Cells)]
	}
	// A header names each column, so it reaches as far as most rows do.
	width, count := commonWidth(trimmed, 2)
	if count == 0 || count == 1 && len(rows) > 2 && len(trimmed[len(rows)-1].Cells) != width {
		return 0
	}
	first := slices.IndexFunc(trimmed, func(r Record) bool { return len(r.Cells) >= width })
	if first > 0 && slices.ContainsFunc(rows[first].Cells, isValue) && rows[first].Line == rows[first-1].Line+1 && filled(rows[first-1].Cells) > 1 {
		return first - 1 // not a title over a header, but a header over rows that are too long
	}
	return first
}

// countNames returns how many of names are among cells.
func countNames(cells, names []string) (n int) {
	for _, name := range names {
		if slices.ContainsFunc(cells, func(cell string) bool { return Key(cell) == Key(name) }) {
			n++
		}
	}
	return n
}

// isValue reports whether cell is too like a number or an address to be a name.
func isValue(cell string) bool {
	return strings.Contains(cell, "://") || hasText(cell) && !strings.ContainsFunc(cell, unicode.IsLetter)
}

// commonWidth returns the most common number of cells, of those from least up,
// and how many rows have it. The wider wins a tie.
func commonWidth(rows []Record, least int) (width, count int) {
	counts := map[int]int{}
	for _, r := range rows {
		if n := len(r.Cells); n >= least {
			counts[n]++
			if counts[n] > count || counts[n] == count && n > width {
				width, count = n, counts[n]
			}
		}
	}
	return width, count
}

func hasText(cell string) bool { return strings.TrimSpace(cell) != "" }

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if hasText(cell) {
			n++
		}
	}
	return n
}

// extent returns the number of cells up to the last with text.
func extent(cells []string) int {
	n := len(cells)
	for n > 0 && !hasText(cells[n-1]) {
		n--
	}
	return n
}
