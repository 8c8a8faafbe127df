package table

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ErrWebPage is the error for HTML or XML in the place of a table.
var ErrWebPage = errors.New("this is a web page, not CSV; the site may be asking for a login, or showing an error")

var webPage = regexp.MustCompile(`^<(?:!doctype|!--|\?xml|(?:html|head|body|meta|title|script|div|h1|br|table)[\s/>])`)

// CSV yields the rows of delimited text. Cells are slices of it, as written.
func CSV(text string, o Options) iter.Seq2[Row, error] {
	text = strings.TrimPrefix(text, "\uFEFF")
	if start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 512)])); strings.HasPrefix(start, "<") && webPage.MatchString(start) {
		return func(yield func(Row, error) bool) { yield(Row{}, ErrWebPage) }
	}
	s := newSplitter(text, o)
	if o.MayBeCut {
		return Cells(s.wholeRecords, o)
	}
	return Cells(s.records, o)
}

func newSplitter(text string, o Options) splitter {
	s := splitter{text: text, quote: string(cmp.Or(o.Quote, '"')), line: 1}
	// Excel's own way to name the delimiter.
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "sep=") {
		if named := strings.TrimSuffix(first[len("sep="):], "\r"); utf8.RuneCountInString(named) == 1 {
			s.text, s.delimiter = text[len(first):], named
		}
	}
	if o.Delimiter != 0 {
		s.delimiter = string(o.Delimiter)
	}
	if s.delimiter == "" {
		s.delimiter = s.findDelimiter(o.Expect)
	}
	return s
}

// wholeRecords is records with [ErrCut] in place of a last one that breaks off: inside a
// quote, or with no line ending and fewer cells than each row before it. A cut at the end
// of a row, or in its last cell, cannot be seen.
func (s splitter) wholeRecords(yield func(Record) bool) {
	var before Record
	ragged := false // a row has been shorter than the one above it
	for r := range s.records {
		isShort := len(r.Cells) < len(before.Cells) && filled(r.Cells) > 0
		breaksOff := r.unterminated && !ragged && isShort && !isFooter(r, before)
		if breaksOff || errors.Is(r.Err, errOpenQuote) && r.unterminated {
			r.Err = ErrCut
		}
		if !yield(r) {
			return
		}
		before, ragged = r, ragged || isShort
	}
}

// isFooter reports whether last is a note such as "Total", under rows that begin with a number.
func isFooter(last, before Record) bool {
	hasLetter := func(r Record) bool { return strings.ContainsFunc(r.Cells[0], unicode.IsLetter) }
	return hasLetter(last) && hasText(before.Cells[0]) && !hasLetter(before)
}

// findDelimiter takes the one that splits the most rows into one width, and of
// those the widest. Numbers such as 1,5 are why the comma loses a tie.
func (s splitter) findDelimiter(expect []string) string {
	best, bestRows, bestWidth := "\x00", 0, 0 // none: a single column
	for _, s.delimiter = range []string{"\t", ";", ",", "|"} {
		var sample []Record
		for r := range s.records {
			if filled(r.Cells) > 0 {
				sample = append(sample, r)
			}
			if len(sample) == sampleSize || r.Err != nil {
				break
			}
		}
		if len(sample) == 0 {
			continue
		}
		width, rows := commonWidth(sample, 2)
		// In a single column, some values may hold a delimiter; its name does not.
		if header := sample[findHeader(sample, expect)]; len(header.Cells) == 1 {
			continue
		}
		if rows > bestRows || rows == bestRows && width > bestWidth {
			best, bestRows, bestWidth = s.delimiter, rows, width
		}
	}
	return best
}

// A splitter cuts text into records. Unlike encoding/csv it takes any quote and
// line ending, and a quote inside a cell, yet still reports one that never closes.
type splitter struct {
	text, delimiter, quote string
	line                   int
}

func (s splitter) records(yield func(Record) bool) {
	for width := 0; s.text != ""; {
		r := Record{Line: s.line, Cells: make([]string, 0, width), rest: s.text}
		for more := true; more && r.Err == nil; {
			var cell string
			cell, r.Err = s.cell()
			r.Cells = append(r.Cells, cell)
			if len(r.Cells) > MaxColumns {
				r.Err = fmt.Errorf("a row has over %d cells", MaxColumns)
			}
			s.text, more = strings.CutPrefix(s.text, s.delimiter)
		}
		r.unterminated = s.text == "" || r.Err != nil && !strings.HasSuffix(s.text, "\n")
		if !yield(r) || r.Err != nil {
			return
		}
		s.text = strings.TrimPrefix(strings.TrimPrefix(s.text, "\r"), "\n")
		s.line, width = s.line+1, len(r.Cells)
	}
}

var errOpenQuote = errors.New("a quote opens here and never closes; write a quote inside a cell twice, and put the cell in quotes")

func (s *splitter) cell() (string, error) {
	rest, quoted := strings.CutPrefix(s.trimSpace(s.text), s.quote)
	if !quoted {
		return s.bareCell(), nil
	}
	end := 0
	for {
		i := strings.Index(rest[end:], s.quote)
		if i < 0 {
			return "", errOpenQuote
		}
		end += i
		if !strings.HasPrefix(rest[end+len(s.quote):], s.quote) {
			break
		}
		end += 2 * len(s.quote)
	}
	cell, after := rest[:end], s.trimSpace(rest[end+len(s.quote):])
	if after != "" && after[0] != '\r' && after[0] != '\n' && !strings.HasPrefix(after, s.delimiter) {
		if strings.ContainsAny(cell, "\r\n") {
			return "", errors.New("a quote opens here and closes in the middle of a later cell; add the closing quote")
		}
		return s.bareCell(), nil // it only begins with a quotation
	}
	s.text, s.line = after, s.line+strings.Count(cell, "\n")
	return strings.ReplaceAll(strings.ReplaceAll(cell, s.quote+s.quote, s.quote), "\r\n", "\n"), nil
}

func (s *splitter) bareCell() string {
	end := 0
	for end < len(s.text) {
		if c := s.text[end]; c == '\r' || c == '\n' || c == s.delimiter[0] && strings.HasPrefix(s.text[end:], s.delimiter) {
			break
		}
		end++
	}
	cell := s.text[:end]
	s.text = s.text[end:]
	return cell
}

func (s *splitter) trimSpace(text string) string {
	if s.delimiter == " " {
		return text
	}
	return strings.TrimLeft(text, " ")
}
