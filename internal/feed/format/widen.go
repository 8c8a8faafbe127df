package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// Widen copies the CSV file at pos to w with more columns, empty in every row,
// and advances pos. The cells that were there keep their bytes.
func (c *Codec) Widen(w io.Writer, file io.Reader, pos *Position, columns []string) error {
	text, marked, done, err := c.open(file)
	if err != nil {
		return err
	}
	defer done()
	c.table.use(Position{Columns: columns, Adopted: pos.Adopted})
	padding := bytes.Repeat([]byte{byte(c.table.Delimiter)}, len(columns)-len(pos.Columns))
	added := padding
	if !c.table.NoHeader {
		added = nil
		for i := len(pos.Columns); i < len(columns); i++ {
			added = c.table.appendCell(added, i, []byte(columns[i]))
		}
	}
	var piece, row, encoded []byte
	if marked {
		piece = []byte(bom)
	}
	for end := false; !end; {
		if row, end, err = readRow(row[:0], text); err != nil {
			return err
		}
		if cells := bytes.TrimRight(row, "\r\n"); len(cells) > 0 {
			piece = append(append(append(piece, cells...), added...), "\r\n"...)
			added = padding
		}
		if end || len(piece) >= 1<<20 {
			if encoded, err = c.encode(encoded[:0], piece); err != nil {
				return err
			}
			if _, err := w.Write(encoded); err != nil {
				return err
			}
			piece = piece[:0]
		}
	}
	pos.Columns, pos.Lead = columns, ""
	return nil
}

// readRow appends lines to row until its quotes are closed.
func readRow(row []byte, text *bufio.Reader) (_ []byte, end bool, _ error) {
	for quotes := 0; ; {
		part, err := text.ReadSlice('\n')
		row = append(row, part...)
		quotes += bytes.Count(part, []byte{'"'})
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, io.EOF):
			return row, true, nil
		case err != nil || quotes%2 == 0:
			return row, false, err
		}
	}
}
