package rules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/skitter/skitter/internal/extract/allowance"
	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/selector"
)

// A fieldType turns a match into a value. Without a name it keeps the match as it is.
type fieldType struct{ name, format string }

func (c *compiler) fieldType(o object) fieldType {
	t := fieldType{name: c.choice(o["type"], "type", fieldTypes...)}
	var known bool
	if t.format, known = c.text(o["format"]); !known || o["type"] != nil && t.name == "" {
		return t
	}
	var err error
	switch t.name {
	case "int", "decimal":
		err = convert.CheckNumberFormat(t.format)
	case "date":
		err = convert.CheckDateFormat(t.format)
	default:
		err = errors.New("format needs type: int, decimal or date")
	}
	if err != nil {
		c.refuse(o["format"], "%v", err)
	}
	return t
}

// convert returns the value of the first match, and counts it towards the page's output.
func (t fieldType) convert(match selector.Selection, doc *document) (any, error) {
	value, err := t.read(match, doc)
	if err := doc.meter.Spend(sizeOf(value)); err != nil {
		return nil, err
	}
	return value, err
}

// sizeOf returns what a field's value counts for.
func sizeOf(value any) (size int) {
	switch value := value.(type) {
	case string:
		size = len(value)
	case json.Number:
		size = len(value)
	case json.RawMessage:
		size = len(value)
	case []any:
		for _, member := range value {
			size += sizeOf(member)
		}
	}
	return max(size, allowance.Value)
}

// read gives blank text no value of any type.
func (t fieldType) read(match selector.Selection, doc *document) (any, error) {
	if t.name == "" {
		return natural(match), nil
	}
	text, format := match.Text(), t.format
	if t.isURL() {
		href, _ := match.Attr("href")
		src, _ := match.Attr("src")
		text = cmp.Or(href, src, text)
	}
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	if match.Kind() == selector.KindNumber && t.name != "date" {
		format = "" // a JSON number is written one way
	}
	value, err := t.parse(text, format, doc)
	if errors.Is(err, convert.ErrEmpty) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return value, nil
}

func (t fieldType) parse(text, format string, doc *document) (any, error) {
	switch t.name {
	case "int":
		return convert.Int(text, format)
	case "decimal":
		digits, err := convert.Decimal(text, format)
		return json.Number(digits), err
	case "bool":
		return convert.Bool(text)
	case "date":
		_, iso, err := convert.Date(text, format)
		return iso, err
	}
	return doc.Resolve(text)
}

// natural returns the first match's text, or what JSON or XPath holds in its place.
func natural(match selector.Selection) any {
	switch match.Kind() {
	case selector.KindNone, selector.KindNull:
		return nil
	case selector.KindBool:
		return match.Text() == "true"
	case selector.KindNumber:
		if digits := match.Text(); json.Valid([]byte(digits)) {
			return json.Number(digits)
		}
		return nil // XPath's NaN or Infinity
	case selector.KindArray, selector.KindObject:
		raw, _ := match.RawJSON()
		return raw
	}
	return match.Text()
}

// isMissing reports whether value is null, blank or an empty list.
func isMissing(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return strings.TrimSpace(value) == ""
	case []any:
		return len(value) == 0
	case json.RawMessage:
		return string(value) == "[]"
	}
	return false
}

// asText returns a field's value as it stands in a URL, a header or a form.
func asText(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return string(encodeJSON(value))
}

// encodeJSON takes only the values that this package makes, all of which encode.
func encodeJSON(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
