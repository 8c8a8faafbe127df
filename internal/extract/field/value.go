package field

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/extract/outputlimit"
	"github.com/skitter/skitter/selector"
)

// A Value is what passes from one step to the next: the whole page, a match in it, plain
// data, or a list of those. The zero Value is nothing, the result of a search that failed.
type Value struct {
	form  form
	match selector.Selection
	// data is by form: the *Step that found nothing, a match's Row, the data itself,
	// or the []Value of a list that is not simply the matches in match.
	data any
}

type form uint8

const (
	nothingForm form = iota
	pageForm
	matchForm
	dataForm
	listForm
)

// Page returns the scope that is the whole page.
func Page() Value { return Value{form: pageForm} }

// Match returns the first match of s.
func Match(s selector.Selection) Value {
	if s.Len() == 0 {
		return Value{}
	}
	return Value{form: matchForm, match: s.First()}
}

// Matches returns the list of all the matches of s.
func Matches(s selector.Selection) Value { return Value{form: listForm, match: s} }

// Data returns a value that a step has worked out. It must encode as JSON. Steps
// understand nil, string, bool, int64, [json.Number], [json.RawMessage] and []any.
func Data(data any) Value { return Value{form: dataForm, data: data} }

func listOf(members []Value) Value { return Value{form: listForm, data: members} }

func missedBy(s *Step) Value { return Value{data: s} }

// IsPage reports whether v is the whole page.
func (v Value) IsPage() bool { return v.form == pageForm }

// IsNull reports whether v is nothing, nil or JSON's null.
func (v Value) IsNull() bool {
	return v.form == nothingForm || v.form == dataForm && v.data == nil || v.form == matchForm && v.match.Kind() == selector.KindNull
}

// Missed returns the step that found nothing, if that is why v is nothing or an empty list.
func (v Value) Missed() *Step {
	step, _ := v.data.(*Step)
	return step
}

// Len returns the length of a list, 0 for nothing, and otherwise 1.
func (v Value) Len() int {
	if v.form != listForm {
		return min(int(v.form), 1)
	}
	if members, ok := v.data.([]Value); ok {
		return len(members)
	}
	return v.match.Len()
}

// At returns a member of a list. Any other value is its own only member.
func (v Value) At(i int) Value {
	if v.form != listForm {
		return v
	}
	if members, ok := v.data.([]Value); ok {
		return members[i]
	}
	return Value{form: matchForm, match: v.match.At(i)}
}

// All yields At for each index.
func (v Value) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := range v.Len() {
			if !yield(v.At(i)) {
				return
			}
		}
	}
}

// Selection returns v for queries to work on: a match as it is, text as a string, and
// other data as JSON. It is empty for nothing and for the page.
func (v Value) Selection() selector.Selection {
	switch v.form {
	case dataForm, listForm:
		data := v.Data()
		if text, ok := data.(string); ok {
			return selector.Text(text)
		}
		return selector.ParseJSON(string(JSON(data)))
	}
	return v.match
}

// Selections yields selections that together hold each member of v that is not nil.
func (v Value) Selections() iter.Seq[selector.Selection] {
	return func(yield func(selector.Selection) bool) {
		if v.match.Len() > 0 {
			yield(v.match)
			return
		}
		for member := range v.All() {
			if !member.IsNull() && !yield(member.Selection()) {
				return
			}
		}
	}
}

// Data returns v as it stands in an item. A match gives its text, or what JSON or XPath
// holds in its place; a list gives a new []any; nothing and the page give nil.
func (v Value) Data() any {
	data, _ := v.spend(nil) // only a meter fails
	return data
}

// Text returns v as it stands in a URL, a header or a form: a match's text, a string
// as it is, nothing for null, and other data as JSON.
func (v Value) Text() string {
	if v.form == matchForm {
		return v.match.Text()
	}
	switch data := v.Data().(type) {
	case nil:
		return ""
	case string:
		return data
	case json.Number:
		return string(data)
	default:
		return string(JSON(data))
	}
}

// Time returns the time in the data of the type date, and otherwise the zero time.
func (v Value) Time() time.Time {
	d, _ := v.data.(date)
	return d.time
}

// spend is Data, counted towards the page's output. It stops early in a list that is too large.
func (v Value) spend(meter *outputlimit.Meter) (data any, err error) {
	switch v.form {
	case matchForm:
		data = natural(v.match)
	case dataForm:
		data = v.data
		if d, ok := data.(date); ok {
			data = d.iso
		}
	case listForm:
		list := make([]any, v.Len())
		for i := range list {
			if list[i], err = v.At(i).spend(meter); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	if meter == nil {
		return data, nil
	}
	if err := meter.Spend(SizeOf(data)); err != nil {
		return nil, err
	}
	return data, nil
}

func natural(match selector.Selection) any {
	switch match.Kind() {
	case selector.KindNull:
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

// Holds reports whether v, or a member of it, counts as something for a condition. Null,
// false and an empty string do not, nor does a zero or an empty object that a step worked out.
func (v Value) Holds() bool {
	switch v.form {
	case pageForm:
		return true
	case listForm:
		for member := range v.All() {
			if member.Holds() {
				return true
			}
		}
	case matchForm:
		switch v.match.Kind() {
		case selector.KindNull:
			return false
		case selector.KindBool:
			return v.match.Text() == "true"
		case selector.KindString:
			return v.match.Text() != ""
		}
		return true
	case dataForm:
		switch text := string(JSON(v.Data())); text {
		case "null", "false", `""`, "[]", "{}":
		default:
			return strings.Trim(text, "-0.") != ""
		}
	}
	return false
}

// spread returns the members of data that is a list, or of a JSON array, as a list.
func (v Value) spread() (Value, bool) {
	switch data := v.data.(type) {
	case []any:
		members := make([]Value, len(data))
		for i, member := range data {
			members[i] = Data(member)
		}
		return listOf(members), true
	case json.RawMessage:
		if bytes.HasPrefix(data, []byte("[")) {
			return Matches(v.Selection().Children()), true
		}
	}
	if v.form == matchForm && v.match.Kind() == selector.KindArray {
		return Matches(v.match.Children()), true
	}
	return v, v.form == listForm
}

// IsMissing reports whether data is null, blank text or an empty list.
func IsMissing(data any) bool {
	switch data := data.(type) {
	case nil:
		return true
	case string:
		return strings.TrimSpace(data) == ""
	case []any:
		return len(data) == 0
	case json.RawMessage:
		return string(data) == "[]"
	}
	return false
}

// SizeOf returns what data counts for in a page's output.
func SizeOf(data any) (size int) {
	switch data := data.(type) {
	case string:
		size = len(data)
	case json.Number:
		size = len(data)
	case json.RawMessage:
		size = len(data)
	case []any:
		for _, member := range data {
			size += SizeOf(member)
		}
	}
	return max(size, outputlimit.Value)
}

// JSON returns the compact JSON of data, with <, > and & unescaped, or nil if it has none.
func JSON(data any) []byte {
	text, _ := plainjson.Marshal(data) // nil if it fails
	return text
}
