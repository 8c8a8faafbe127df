package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/base/userfile"
)

// A valueError is a value that is not what its setting takes.
type valueError struct {
	got  any
	want string
	hint string
}

func (m *valueError) Error() string {
	got := "null"
	switch v := m.got.(type) {
	case nil:
	case []any:
		got = "a list"
	case map[string]any:
		got = "a map"
	case string:
		got = fmt.Sprintf("%.80q", maskURLs(v))
	default:
		got = fmt.Sprint(v)
	}
	return fmt.Sprintf("want %s, got %s%s", m.want, got, m.hint)
}

// redact takes the value out of an error about a secret.
func (d Definition) redact(err error) error {
	if m, ok := errors.AsType[*valueError](err); ok && d.Secret {
		return errors.New("want " + m.want)
	}
	return err
}

// convert gives a normalized value the setting's type.
func (d Definition) convert(raw any) (value any, err error) {
	if raw == nil {
		return d.Default, nil
	}
	switch d.Default.(type) {
	case bool:
		value, err = toBool(raw)
	case int:
		value, err = d.boundedInt(raw)
	case float64:
		value, err = bounded(d, raw, toFloat, 1)
	case time.Duration:
		value, err = bounded(d, raw, toDuration, time.Second)
	case string:
		value, err = d.text(raw)
	case []string:
		value, err = listOf(raw, d.choice)
	case []int:
		value, err = listOf(raw, d.boundedInt)
	default:
		value, err = toMap(raw)
	}
	return value, d.redact(err)
}

func (d Definition) boundedInt(raw any) (int, error) { return bounded(d, raw, toInt, 1) }

func bounded[N int | float64 | time.Duration](d Definition, raw any, convert func(any) (N, error), unit N) (N, error) {
	n, err := convert(raw)
	switch {
	case err != nil:
		return 0, err
	case n < 0 && !d.Signed:
		return 0, &valueError{got: raw, want: "0 or more"}
	case d.Max != 0 && float64(n)/float64(unit) > d.Max:
		return 0, &valueError{got: raw, want: "at most " + strconv.FormatFloat(d.Max, 'f', -1, 64)}
	}
	return n, nil
}

// pathName matches the names of the settings that hold a path.
var pathName = regexp.MustCompile(`(DIR|_FILE|_PATH|_STORE)$`)

func (d Definition) text(raw any) (string, error) {
	text, err := d.choice(raw)
	if strings.HasPrefix(text, "~") && pathName.MatchString(d.Name) {
		text = userfile.ExpandHome(text)
	}
	return text, err
}

func (d Definition) choice(raw any) (string, error) {
	text, err := toString(raw)
	if err != nil && d.JSON {
		encoded, err := json.Marshal(raw)
		return string(encoded), err
	}
	if err != nil || len(d.Choices) == 0 || d.Default == any(text) {
		return text, err
	}
	for _, choice := range d.Choices {
		if strings.EqualFold(choice, strings.TrimSpace(text)) {
			return choice, nil
		}
	}
	return "", &valueError{got: raw, want: "one of " + strings.Join(d.Choices, ", "), hint: suggest.Hint(text, d.Choices)}
}

func toString(raw any) (string, error) {
	switch raw.(type) {
	case string, json.Number, bool, time.Duration:
		return fmt.Sprint(raw), nil
	}
	return "", &valueError{got: raw, want: "text"}
}

// word returns a scalar's text, or "", which no number or bool is spelt as.
func word(raw any) string {
	text, _ := toString(raw)
	return strings.TrimSpace(text)
}

func toBool(raw any) (bool, error) {
	switch strings.ToLower(word(raw)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, &valueError{got: raw, want: "true or false"}
}

// dottedThousands matches a number such as 10.000, which is ten thousand in much of the world.
var dottedThousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}$`)

func toInt(raw any) (int, error) {
	if n, err := strconv.Atoi(word(raw)); err == nil {
		return n, nil
	}
	if dottedThousands.MatchString(word(raw)) {
		return 0, &valueError{got: raw, want: "a whole number", hint: "; write it without a thousands separator"}
	}
	// Such as 1e6 or 16.0, as far as a float64 counts exactly.
	if f, err := toFloat(raw); err == nil && math.Abs(f) < 1<<53 && float64(int(f)) == f {
		return int(f), nil
	}
	return 0, &valueError{got: raw, want: "a whole number"}
}

func toFloat(raw any) (float64, error) {
	f, err := strconv.ParseFloat(word(raw), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, &valueError{got: raw, want: "a number, such as 0.5"}
	}
	return f, nil
}

func toDuration(raw any) (time.Duration, error) {
	if seconds, err := toFloat(raw); err == nil && math.Abs(seconds) < math.MaxInt64/float64(time.Second) {
		return time.Duration(math.Round(seconds * float64(time.Second))), nil
	}
	if d, err := time.ParseDuration(word(raw)); err == nil {
		return d, nil
	}
	return 0, &valueError{got: raw, want: "seconds, such as 0.5, or a duration, such as 1m30s"}
}

func listOf[T any](raw any, convert func(any) (T, error)) ([]T, error) {
	members, err := toList(raw)
	if err != nil {
		return nil, err
	}
	list := make([]T, len(members))
	for i, member := range members {
		if list[i], err = convert(member); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func toList(raw any) ([]any, error) {
	const want = `a list, such as a,b or ["a", "b"]`
	switch v := raw.(type) {
	case []any:
		return v, nil
	case map[string]any:
		return nil, &valueError{got: raw, want: want}
	case string:
		var list []any
		if strings.HasPrefix(word(v), "[") {
			if err := decodeJSON(v, &list); err != nil {
				return nil, fmt.Errorf("want %s: %w", want, err)
			}
			return list, nil
		}
		for member := range strings.SplitSeq(v, ",") {
			member = strings.TrimSpace(member)
			if member != "" {
				list = append(list, member)
			}
		}
		return list, nil
	}
	return []any{raw}, nil
}

func toMap(raw any) (map[string]any, error) {
	const want = `a map, such as {"name": 1}`
	switch v := raw.(type) {
	case map[string]any:
		return v, nil
	case string:
		var members map[string]any
		if word(v) == "" {
			return members, nil
		}
		// The text is not quoted back: maps hold headers and credentials.
		if err := decodeJSON(v, &members); err != nil {
			return nil, fmt.Errorf("want %s: %w", want, err)
		}
		return members, nil
	}
	return nil, &valueError{got: raw, want: want}
}

func decodeJSON[T any](text string, into *T) error {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("not valid JSON at character %d", syntax.Offset)
		}
		return err
	}
	if plainjson.Decode([]byte(text), into) != nil {
		return errors.New("the JSON is of another kind")
	}
	_, err := normalize(*into, 0) // for its limit on nesting
	return err
}
