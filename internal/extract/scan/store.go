package scan

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/selector"
)

// A store converts the first of some matches. It gives [convert.ErrEmpty] if that
// is blank.
type store func(in scope, match selector.Selection, into reflect.Value) error

// A parser converts text that is not blank.
type parser func(text, format string, into reflect.Value) error

func (f *field) compileType(t reflect.Type, known planner) (err error) {
	if t.Kind() == reflect.Slice && !isText(t) && t != reflect.TypeFor[json.RawMessage]() {
		if f.fallback != nil {
			return errors.New("a list cannot have a default")
		}
		f.isList, t = true, t.Elem()
	}
	f.store, err = f.storeFor(t, known)
	return err
}

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func (f *field) storeFor(t reflect.Type, known planner) (store, error) {
	switch parse, checkFormat := parserFor(t); {
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		inner, err := f.storeFor(t.Elem(), known)
		return func(in scope, match selector.Selection, into reflect.Value) error {
			into.Set(reflect.New(t.Elem()))
			return inner(in, match, into.Elem())
		}, err
	case hasQueries(t):
		p, err := known.plan(t)
		if err == nil && f.fallback != nil {
			err = errors.New("a struct cannot have a default; give its fields theirs")
		}
		return p.store, err
	case t == reflect.TypeFor[time.Duration]():
		return nil, errors.New("a time.Duration has no one spelling; use a type with an UnmarshalText method")
	case parse != nil && f.format != "" && checkFormat == nil:
		return nil, fmt.Errorf("format is for numbers and time.Time, not for %s", t)
	case parse != nil && f.format != "":
		return f.storeText(parse), checkFormat(f.format)
	case parse != nil:
		return f.storeText(parse), nil
	case f.json != nil:
		return storeJSON, nil
	case t.Kind() == reflect.Struct:
		return nil, fmt.Errorf("no field of %s has one of the tags %s", t, strings.Join(sourceTags, ", "))
	}
	return nil, fmt.Errorf("a %s cannot be read from text; use a type with an UnmarshalText method", t)
}

func (f *field) storeText(parse parser) store {
	return func(in scope, match selector.Selection, into reflect.Value) (err error) {
		text, format := f.text(match), f.format
		if strings.TrimSpace(text) == "" {
			return convert.ErrEmpty
		}
		if f.isURL {
			if text, err = in.Resolve(text); err != nil {
				return err
			}
		}
		if err := in.Meter.Spend(len(text)); err != nil {
			return err
		}
		if in.isDefault || !strings.Contains(format, "%") && match.Kind() == selector.KindNumber {
			format = "" // JSON and the programmer write numbers one way
		}
		return parse(text, format, into)
	}
}

func (f *field) text(match selector.Selection) string {
	if f.isHTML {
		return match.Get()
	}
	if f.isURL {
		if href, ok := match.Attr("href"); ok || match.Kind() == selector.KindElement && match.Name() == "a" {
			return href
		}
		if src, ok := match.Attr("src"); ok || match.Kind() == selector.KindElement && match.Name() == "img" {
			return src
		}
	}
	return match.Text()
}

func storeJSON(in scope, match selector.Selection, into reflect.Value) error {
	raw, ok := match.RawJSON()
	if !ok {
		raw = []byte(match.Get()) // a default
	}
	if err := in.Meter.Spend(len(raw)); err != nil {
		return err
	}
	return json.Unmarshal(raw, into.Addr().Interface())
}

// parserFor also returns the check of the type's format, if it takes one.
func parserFor(t reflect.Type) (parser, func(string) error) {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return parseTime, convert.CheckDateFormat
	case t == reflect.TypeFor[json.Number]():
		return parseNumber, convert.CheckNumberFormat
	case isText(t):
		return parseText, nil
	case t.Kind() == reflect.String:
		return parseString, nil
	case t.Kind() == reflect.Bool:
		return parseBool, nil
	case zero.CanInt(), zero.CanUint():
		return parseInt, convert.CheckNumberFormat
	case zero.CanFloat():
		return parseFloat, convert.CheckNumberFormat
	}
	return nil, nil
}

func parseString(text, _ string, into reflect.Value) error {
	into.SetString(strings.Clone(text)) // or a kept item would keep its whole page
	return nil
}

func parseText(text, _ string, into reflect.Value) error {
	if err := into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("%.80q: %w", text, err)
	}
	return nil
}

func parseTime(text, format string, into reflect.Value) error {
	t, _, err := convert.Date(text, format)
	into.Set(reflect.ValueOf(t))
	return err
}

func parseBool(text, _ string, into reflect.Value) error {
	b, err := convert.Bool(text)
	into.SetBool(b)
	return err
}

func parseNumber(text, format string, into reflect.Value) error {
	digits, err := convert.Decimal(text, format)
	into.SetString(digits)
	return err
}

func parseFloat(text, format string, into reflect.Value) error {
	digits, err := convert.Decimal(text, format)
	if err != nil {
		return err
	}
	n, err := strconv.ParseFloat(digits, into.Type().Bits())
	if err != nil {
		return fmt.Errorf("%.80s does not fit a %s", digits, into.Type())
	}
	into.SetFloat(n)
	return nil
}

func parseInt(text, format string, into reflect.Value) error {
	n, err := convert.Int(text, format)
	switch {
	case err != nil:
		return err
	case into.CanInt() && !into.OverflowInt(n):
		into.SetInt(n)
	case into.CanUint() && n >= 0 && !into.OverflowUint(uint64(n)):
		into.SetUint(uint64(n))
	default:
		return fmt.Errorf("%d does not fit a %s", n, into.Type())
	}
	return nil
}
