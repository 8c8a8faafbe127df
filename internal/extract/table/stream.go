package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// pieceSize is how much of a stream is held at once, and so the most that one row may have.
const pieceSize = 8 << 20

// Stream is [File] for a file of any size, which it reads a piece at a time.
func Stream(name string, r io.Reader, o Options) iter.Seq2[Row, error] {
	return stream(name, r, o, pieceSize)
}

func stream(name string, r io.Reader, o Options, size int) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		head, err := io.ReadAll(io.LimitReader(r, int64(size)))
		if err != nil {
			yield(Row{}, err)
			return
		}
		if len(head) < size {
			File(name, head, o)(yield)
			return
		}
		decoded := transform.NewReader(io.MultiReader(bytes.NewReader(head), r), unicode.BOMOverride(transform.Nop))
		p := &pieces{from: bufio.NewReaderSize(decoded, size)}
		hasMore := p.next()
		switch {
		case strings.HasPrefix(strings.TrimSpace(p.text), "[") && isJSON(name, p.text):
			p.err = fmt.Errorf("a JSON array may have up to %d MiB; write one object on each line instead", size>>20)
		case hasMore && isJSON(name, p.text):
			p.eachLine(jsonLines, yield)
			return
		case hasMore && o.Plain:
			p.eachLine(plainLines, yield)
			return
		case hasMore:
			Cells(p.records(o), o)(yield)
			return
		}
		yield(Row{}, cmp.Or(p.err, io.ErrUnexpectedEOF))
	}
}

// pieces cuts text after whole lines.
type pieces struct {
	from   *bufio.Reader
	text   string
	before int // the lines before text
	err    error
}

// next moves to the next piece. It reports false at the end, or after an error.
func (p *pieces) next() bool {
	p.before += cmp.Or(strings.Count(p.text, "\n"), strings.Count(p.text, "\r"))
	data, err := p.from.Peek(p.from.Size())
	if err == nil {
		data = data[:cmp.Or(bytes.LastIndexByte(data, '\n')+1, bytes.LastIndexByte(data, '\r')+1)]
	}
	p.text = string(data)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		p.err = err
	case err == nil && len(data) == 0:
		p.err = fmt.Errorf("a line may have up to %d MiB", p.from.Size()>>20)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		p.err = fmt.Errorf(`the text after line %d is not UTF-8; save the file again as "CSV UTF-8"`, p.before)
	}
	_, _ = p.from.Discard(len(data)) // it is all in the buffer
	return p.err == nil && len(data) > 0
}

func (p *pieces) eachLine(read func(text string, before int) iter.Seq2[Row, error], yield func(Row, error) bool) {
	for hasMore := true; hasMore; hasMore = p.next() {
		for row, err := range read(p.text, p.before) {
			if !yield(row, err) {
				return
			}
		}
	}
	if p.err != nil {
		yield(Row{}, p.err)
	}
}

// records takes a quote that is open at the end of one piece on into the next.
func (p *pieces) records(o Options) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		s := newSplitter(p.text, o)
		for {
			var open Record
			for r := range s.records {
				if errors.Is(r.Err, errOpenQuote) && len(r.rest) < p.from.Size() {
					open = r
				} else if !yield(r) || r.Err != nil {
					return
				}
			}
			if !p.next() {
				if p.err != nil {
					open = Record{Line: p.before + 1, Err: p.err}
				}
				if open.Err != nil {
					yield(open)
				}
				return
			}
			s.text, s.line = open.rest+p.text, cmp.Or(open.Line, p.before+1)
		}
	}
}
