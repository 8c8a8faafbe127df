package scan

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/field"
)

// A store sets a Go value from what the steps found. It gives [convert.ErrEmpty] if that
// is blank.
type store func(env *field.Env, found field.Value, into reflect.Value) error

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func isList(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && !isText(t) && t != reflect.TypeFor[json.RawMessage]()
}

// making returns the steps that make a value of type t: the field type that the tags
// name, the one that t needs, and a last step whose data is a pointer to a new t.
func (pl planner) making(t reflect.Type, tags tags, isEmbedded bool) (steps []field.Step, err error) {
	base := t
	if t.Kind() == reflect.Pointer {
		base = t.Elem()
	}
	needed, store, err := pl.storeFor(base, tags, isEmbedded)
	if err != nil {
		return nil, err
	}
	first := cmp.Or(tags.fieldType, needed)
	if format := tags.options.Format; format != "" && !first.HasFormat() {
		return nil, fmt.Errorf("format is for numbers and time.Time, not for %s", base)
	} else if format != "" {
		if err := first.CheckFormat(format); err != nil {
			return nil, err
		}
	}
	if locale := tags.options.Locale; locale != "" {
		if err := first.CheckLocale(locale); err != nil {
			return nil, err
		}
	}
	if first != nil {
		steps = append(steps, first.Step(tags.options))
	}
	if needed != nil && needed != first {
		steps = append(steps, needed.Step(field.Options{}))
	}
	last := field.Step{Key: field.KeyType, Text: t.String(), Convert: func(env *field.Env, found field.Value) (field.Value, error) {
		made := reflect.New(t)
		into := made.Elem()
		if t != base {
			into.Set(reflect.New(base))
			into = into.Elem()
		}
		err := store(env, found, into)
		if errors.Is(err, convert.ErrEmpty) {
			return field.Data(nil), nil
		}
		return field.Data(made.Interface()), err
	}}
	if hasQueries(base) {
		last.Key = field.KeyFields
	}
	return append(steps, last), nil
}

// storeFor also returns the field type that must come before the store, if there is one.
func (pl planner) storeFor(t reflect.Type, tags tags, isEmbedded bool) (*field.Type, store, error) {
	switch zero := reflect.Zero(t); {
	case hasQueries(t):
		p, err := pl.plan(t)
		return nil, func(env *field.Env, found field.Value, into reflect.Value) error {
			return p.fill(env, found, into, isEmbedded)
		}, err
	case t == reflect.TypeFor[time.Duration]():
		return nil, nil, errors.New("a time.Duration has no one spelling; use a type with an UnmarshalText method")
	case t == reflect.TypeFor[time.Time]():
		return field.TypeNamed("date"), storeTime, nil
	case t == reflect.TypeFor[json.Number]():
		return field.TypeNamed("decimal"), storeString, nil
	case isText(t):
		return field.TypeNamed(pl.Implied[t]), storeText, nil
	case t.Kind() == reflect.String:
		return nil, storeString, nil
	case t.Kind() == reflect.Bool:
		return field.TypeNamed("bool"), storeBool, nil
	case zero.CanInt(), zero.CanUint():
		return field.TypeNamed("int"), storeInt, nil
	case zero.CanFloat():
		return field.TypeNamed("decimal"), storeFloat, nil
	case tags.mayBeJSON():
		return nil, storeJSON, nil
	case t.Kind() == reflect.Struct:
		return nil, nil, fmt.Errorf("no field of %s has one of the tags %s", t, strings.Join(queryTags(), ", "))
	}
	return nil, nil, fmt.Errorf("a %s cannot be read from text; use a type with an UnmarshalText method", t)
}

// textOf returns text that is not blank, and counts it towards the page's output.
func textOf(env *field.Env, found field.Value) (string, error) {
	if found.IsPage() {
		found = field.Match(env.Document.Parsed(""))
	}
	text := found.Text()
	if strings.TrimSpace(text) == "" {
		return "", convert.ErrEmpty
	}
	return text, env.Meter.Spend(len(text))
}

func storeString(env *field.Env, found field.Value, into reflect.Value) error {
	text, err := textOf(env, found)
	into.SetString(strings.Clone(text)) // or a kept item would keep its whole page
	return err
}

func storeText(env *field.Env, found field.Value, into reflect.Value) error {
	text, err := textOf(env, found)
	if err != nil {
		return err
	}
	if err := into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("%.80q: %w", text, err)
	}
	return nil
}

func storeJSON(env *field.Env, found field.Value, into reflect.Value) error {
	raw, ok := found.Selection().RawJSON()
	if !ok {
		raw = []byte(found.Text()) // a default
	}
	if err := env.Meter.Spend(len(raw)); err != nil {
		return err
	}
	return json.Unmarshal(raw, into.Addr().Interface())
}

func storeTime(_ *field.Env, found field.Value, into reflect.Value) error {
	into.Set(reflect.ValueOf(found.Time()))
	return nil
}

func storeBool(_ *field.Env, found field.Value, into reflect.Value) error {
	into.SetBool(found.Data().(bool))
	return nil
}

func storeFloat(_ *field.Env, found field.Value, into reflect.Value) error {
	n, err := strconv.ParseFloat(found.Text(), into.Type().Bits())
	if err != nil {
		return fmt.Errorf("%.80s does not fit a %s", found.Text(), into.Type())
	}
	into.SetFloat(n)
	return nil
}

func storeInt(_ *field.Env, found field.Value, into reflect.Value) error {
	switch n := found.Data().(int64); {
	case into.CanInt() && !into.OverflowInt(n):
		into.SetInt(n)
	case into.CanUint() && n >= 0 && !into.OverflowUint(uint64(n)):
		into.SetUint(uint64(n))
	default:
		return fmt.Errorf("%d does not fit a %s", n, into.Type())
	}
	return nil
}
