package format

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/skitter/skitter"
)

// maxLine limits a line of a file that is appended to.
const maxLine = 1 << 30

// maxIndented is the depth to which an item is indented. The spaces grow with the
// square of the depth, so 20 KB of brackets would take gigabytes.
const maxIndented = 32

type jsonEscapes struct{}

func (jsonEscapes) escape(dst []byte, r rune) ([]byte, bool) {
	for _, unit := range utf16.AppendRune(nil, r) {
		dst = fmt.Appendf(dst, `\u%04x`, unit)
	}
	return dst, true
}

type jsonLines struct{ jsonEscapes }

func (jsonLines) Header() []byte { return nil }
func (jsonLines) Footer() []byte { return nil }

func (jsonLines) AppendItem(dst []byte, item skitter.FeedItem, _ bool) ([]byte, error) {
	return append(append(dst, item.JSON...), '\n'), nil
}

// adopt looks only at how each line begins and ends, so that appending to a
// large file starts quickly. It parses a last line that has no line end, which
// is what a crash leaves.
func (jsonLines) adopt(text io.Reader, pos *Position, end *ending) (int64, error) {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	var last []byte
	n := 0
	for lines.Scan() {
		n++
		last = append(last[:0], bytes.TrimSpace(lines.Bytes())...)
		if len(last) > 0 && (last[0] != '{' || last[len(last)-1] != '}') {
			return 0, fmt.Errorf("line %d is not a JSON object", n)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return 0, fmt.Errorf("line %d is longer than the limit of %d MiB", n+1, maxLine>>20)
	}
	if !bytes.HasSuffix(end.last, []byte("\n")) {
		if len(last) > 0 && !json.Valid(last) {
			return 0, fmt.Errorf("line %d is not a JSON object", n)
		}
		pos.Lead = "\n"
	}
	return noFooter, lines.Err()
}

type jsonArray struct {
	jsonEscapes
	indent string
}

func newJSONArray(indent int) jsonArray {
	return jsonArray{indent: strings.Repeat(" ", max(indent, 0))}
}

func (jsonArray) Header() []byte { return []byte("[") }
func (jsonArray) Footer() []byte { return []byte("\n]\n") }

func (j jsonArray) AppendItem(dst []byte, item skitter.FeedItem, first bool) ([]byte, error) {
	if !first {
		dst = append(dst, ',')
	}
	dst = append(dst, '\n')
	if j.indent == "" || isDeeper(item.JSON, maxIndented) {
		return append(append(dst, j.indent...), item.JSON...), nil
	}
	out := bytes.NewBuffer(append(dst, j.indent...))
	err := json.Indent(out, item.JSON, j.indent, j.indent)
	return out.Bytes(), err
}

func isDeeper(value []byte, limit int) bool {
	for i, depth := 0, 0; i < len(value); i++ {
		switch value[i] {
		case '"':
			i = skipValue(value, i) - 1
		case '{', '[':
			depth++
			if depth > limit {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

func (jsonArray) adopt(text io.Reader, pos *Position, _ *ending) (int64, error) {
	d := json.NewDecoder(text)
	if open, err := d.Token(); err != nil || open != json.Delim('[') {
		return 0, errors.New("it is not a JSON array")
	}
	footer := d.InputOffset()
	var value json.RawMessage
	for d.More() {
		if err := d.Decode(&value); err != nil {
			return 0, fmt.Errorf("it is not valid JSON after byte %d: %w", footer, err)
		}
		footer, pos.Filled = d.InputOffset(), true
	}
	if _, err := d.Token(); err != nil {
		return 0, errors.New("its array is not closed")
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return 0, errors.New("something follows its array")
	}
	return footer, nil
}
