// Package table reads rows with named columns from CSV, TSV and JSON Lines, as
// people and spreadsheets save them. It finds the header among a workbook's rows too.
//
// It opens no file. Cells stay as they were written, and a row that cannot be matched
// to the header is an error, never dropped.
package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/web/charset"
)

// MaxColumns is the most cells that a row may have, as in a spreadsheet.
const MaxColumns = 16384

// MaxRows is the most rows that a table of arguments may have.
const MaxRows = 10_000

// Options say what is known of a table. The zero value leaves all to the text.
type Options struct {
	Delimiter rune     // default: whichever of , ; tab and | makes a table
	Quote     rune     // default "
	Columns   []string // the names, for a table without a header
	Expect    []string // names that mark the header, where a title might pass for it
	Sheet     bool     // the cells come from a spreadsheet, and were not split at a delimiter
	Plain     bool     // a file that is not JSON has no header, and a [PlainColumn] on each line
	MayBeCut  bool     // the text is a download, so a row that breaks off at its end is [ErrCut]
}

// A Row is one record. Cells has one entry for each of Columns.
type Row struct {
	Line  int // from 1, where the row begins
	Cells []string
	*Header
	// Object is the row itself, if it was written as JSON.
	Object json.RawMessage
}

// A Header names the columns. Rows share it, so it must not be changed.
type Header struct {
	Columns []string // as written, less the space around them
	index   map[string]int
}

// ErrCut is wrapped by the error of a table whose text ends in the middle of a row.
var ErrCut = errors.New("the table ends in the middle of a row: it was cut short, so rows may be missing")

// A RowError is about one row. The rows after it are still read.
type RowError struct {
	Line int
	Err  error
}

func (e *RowError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *RowError) Unwrap() error { return e.Err }

// Key returns the form that all spellings of a column's name share: "Start URL",
// "start-url" and "startUrl" are one.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func newHeader(names []string) *Header {
	h := &Header{Columns: make([]string, len(names)), index: make(map[string]int, len(names))}
	for i, name := range names {
		name = strings.TrimSpace(name)
		if name == "" {
			name = fmt.Sprint("column ", i+1)
		}
		h.Columns[i] = name
		if _, taken := h.index[Key(name)]; taken {
			h.index[Key(name)] = -1
		} else {
			h.index[Key(name)] = i
		}
	}
	return h
}

// Index finds a column by its name as written, else by [Key].
func (h *Header) Index(name string) (int, error) {
	i, ok := h.index[Key(name)]
	if !ok {
		hint := suggest.Hint(name, h.Columns)
		if hint == "" {
			hint = fmt.Sprintf("; the columns are %.40q", h.Columns[:min(len(h.Columns), 30)])
		}
		return 0, fmt.Errorf("no column %q%s", name, hint)
	}
	if i < 0 {
		i = slices.Index(h.Columns, name)
		if i < 0 || slices.Contains(h.Columns[i+1:], name) {
			return 0, fmt.Errorf("several columns are called %q; give each its own name", name)
		}
	}
	return i, nil
}

// File yields the rows of a saved file: JSON Lines if its name or first line says
// so, else delimited text. Any error but a [*RowError] is the last.
func File(name string, data []byte, o Options) iter.Seq2[Row, error] {
	text, err := decode(data)
	if err != nil {
		return func(yield func(Row, error) bool) { yield(Row{}, err) }
	}
	text = unfenced(text)
	switch {
	case isJSON(name, text):
		return JSONLines(text)
	case o.Plain:
		return plainLines(text, 0)
	}
	return CSV(text, o)
}

func isJSON(name, text string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return slices.Contains([]string{".jsonl", ".ndjson", ".jl", ".json"}, extension) || strings.HasPrefix(strings.TrimSpace(text), `{"`)
}

// unfenced blanks the lines of ``` around a table that was pasted from Markdown.
func unfenced(text string) string {
	inner, closed := strings.CutSuffix(strings.TrimRight(text, " \r\n"), "\n```")
	if end := strings.IndexByte(inner, '\n'); closed && end >= 0 && strings.HasPrefix(inner, "```") {
		return inner[end:]
	}
	return text
}

func decode(data []byte) (string, error) {
	enc, name := charset.Declared(data, "text/csv")
	text, valid := charset.Decode(data, enc)
	switch {
	case strings.HasPrefix(text, "PK\x03\x04"), strings.HasPrefix(string(data[:min(len(data), 4)]), "\xD0\xCF\x11\xE0"):
		return "", errors.New(`this is a workbook, not text; save it as "CSV UTF-8", or name it .xlsx if it is one`)
	case strings.Contains(text, "\x00"):
		return "", fmt.Errorf(`line %d has a NUL character, as UTF-16 does; remove it, or save the file again as "CSV UTF-8"`, lineOf(text, '\x00'))
	case !valid:
		return "", fmt.Errorf(`line %d is not %s: the file is in another encoding, such as GBK or Windows-1252; save it again as "CSV UTF-8"`, lineOf(text, '\uFFFD'), strings.ToUpper(cmp.Or(name, "UTF-8")))
	}
	return text, nil
}

func lineOf(text string, r rune) int {
	return 1 + strings.Count(text[:max(strings.IndexRune(text, r), 0)], "\n")
}
