package skitter

import (
	"errors"
	"iter"

	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/selector"
)

// XMLRecords yields each element called name, such as "item", without building a
// tree for the whole feed. Queries treat namespaces as in [Response.XML]. A feed
// that was cut short fails the callback.
func (r *Response) XMLRecords(name string) iter.Seq[selector.Selection] {
	return selector.XMLRecords(r.Text(), name, selector.OnError(r.reportError), selector.LooseNamespaces())
}

// CSVFormat describes delimited text. The zero value reads most: it finds the
// delimiter, and the header below any title.
type CSVFormat struct {
	Delimiter rune     // default: whichever of , ; tab and | makes a table
	Quote     rune     // default "
	Columns   []string // the names, for a file that has no header
}

// CSVRows yields the rows of the body, and skips empty ones. An error names its line. It
// replaces one row or, if nothing follows it, the rest of the file. Pass it to [Page.Drop]
// to keep the other rows.
func (r *Response) CSVRows(format CSVFormat) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		options := table.Options{Delimiter: format.Delimiter, Quote: format.Quote, Columns: format.Columns, MayBeCut: !r.Truncated}
		for row, err := range table.CSV(r.Text(), options) {
			if errors.Is(err, table.ErrCut) {
				r.reportError(err)
			}
			if !yield(Row{row, r}, err) {
				return
			}
		}
	}
}

// A Row is one line of a table. As an item, it is an object of strings.
type Row struct {
	row  table.Row
	from *Response
}

// Line returns the number of the line on which the row begins.
func (r Row) Line() int { return r.row.Line }

// Get returns a cell. Case, spaces, - and _ in the column's name do not matter.
// In a callback, a column that the table lacks fails the callback.
func (r Row) Get(column string) string {
	cell, err := r.cell(column)
	if err != nil {
		r.from.reportError(err)
	}
	return cell
}

func (r Row) cell(column string) (string, error) {
	i, err := r.row.Index(column)
	if err != nil {
		return "", err
	}
	return r.row.Cells[i], nil
}

// Has reports whether the table has the column.
func (r Row) Has(column string) bool {
	_, err := r.row.Index(column)
	return err == nil
}

// All yields each column's name, as written, and its cell.
func (r Row) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i, cell := range r.row.Cells {
			if !yield(r.row.Columns[i], cell) {
				return
			}
		}
	}
}

// MarshalJSON writes the cells as one object, in order. It fails if two columns
// have one name.
func (r Row) MarshalJSON() ([]byte, error) {
	record := Record{fields: make([]recordField, 0, len(r.row.Cells))}
	for column, cell := range r.All() {
		if _, err := r.row.Index(column); err != nil {
			return nil, err
		}
		record.fields = append(record.fields, recordField{column, cell})
	}
	return record.MarshalJSON()
}
