package database

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skitter/skitter/internal/feed/column"
	"github.com/skitter/skitter/internal/feed/format"
)

// fit returns a JSON value other than null as a statement's argument, unless
// the database would round, cut or reinterpret it.
func (c *tableColumn) fit(value []byte) (arg any, ok bool) {
	if c.array {
		return c.fitArray(value)
	}
	return c.domain.fit(value)
}

func (d domain) fit(value []byte) (arg any, ok bool) {
	content := format.Text(value)
	truth := value[0] == 't' || value[0] == 'f'
	switch d.class {
	case text:
		return string(content), d.size == 0 || utf8.RuneCount(content) <= d.size
	case document:
		return string(value), true
	case binaryDocument:
		return string(value), hasShortNumbers(value)
	case boolean:
		return value[0] == 't', truth
	case integer, decimal, float, number:
		if truth {
			return value[0] == 't', d.class == integer && d.size <= 8 // MySQL's and SQLite's boolean
		}
		return d.fitNumber(content)
	case date, localTime, instant:
		return d.fitTime(content)
	case notNumber:
		_, err := strconv.ParseFloat(string(bytes.TrimSpace(content)), 64)
		return string(content), err != nil
	case anything:
		if truth {
			return value[0] == 't', true
		}
		if arg, ok := (domain{class: number}).fitNumber(value); ok {
			return arg, true
		}
	}
	return string(content), true
}

// fitNumber also takes a string that is spelt exactly like a number.
func (d domain) fitNumber(content []byte) (any, bool) {
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	if len(content) == 0 || content[0] != '-' && !isDigit(content[0]) || !isDigit(content[len(content)-1]) || !json.Valid(content) {
		return nil, false
	}
	n := column.ParseNumber(string(content))
	switch d.class {
	case integer:
		return n.Int(cmp.Or(d.size, 64))
	case decimal:
		return string(content), d.size == 0 || n.Scale() <= d.scale && n.Whole() <= d.size-d.scale
	case float:
		return n.Float(d.size)
	}
	if i, ok := n.Int(64); ok {
		return i, true
	}
	return n.Float(64)
}

// fitTime takes only ISO 8601, for a server would guess at 01/02/2026. A column
// without a zone gets an instant in UTC.
func (d domain) fitTime(content []byte) (any, bool) {
	const layout = "2006-01-02 15:04:05.999999"
	t, kind := column.ParseTime(content)
	if d.class == date {
		return string(content), kind == column.Date
	}
	if kind == column.Text && d.class == localTime {
		t, kind = column.ParseTime([]byte(strings.Replace(string(content), " ", "T", 1) + "Z"))
	}
	arg := t.UTC().Format(layout)
	if d.class == instant {
		arg += "Z"
	}
	return arg, kind != column.Text && t.Nanosecond()%int(math.Pow10(9-d.scale)) == 0
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// fitArray writes a JSON array as PostgreSQL does.
func (d domain) fitArray(value []byte) (string, bool) {
	if value[0] != '[' {
		return "", false
	}
	var elements []string
	for element := range format.Elements(value) {
		quoted := "NULL"
		if element[0] != 'n' {
			arg, ok := d.fit(element)
			if !ok {
				return "", false
			}
			quoted = `"` + arrayEscapes.Replace(fmt.Sprint(arg)) + `"`
		}
		elements = append(elements, quoted)
	}
	return "{" + strings.Join(elements, ",") + "}", true
}

// hasShortNumbers reports whether 64 bits hold each number in a JSON value.
func hasShortNumbers(value []byte) bool {
	switch value[0] {
	case '[':
		for element := range format.Elements(value) {
			if !hasShortNumbers(element) {
				return false
			}
		}
	case '{':
		for _, member := range format.Members(value) {
			if !hasShortNumbers(member) {
				return false
			}
		}
	default:
		if t := column.Of(value); t.Kind == column.Decimal && t.Precise {
			_, err := strconv.ParseUint(string(value), 10, 64)
			return err == nil
		}
	}
	return true
}
