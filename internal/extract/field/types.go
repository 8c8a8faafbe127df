package field

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/selector"
)

// A Type turns a match into data. A rule file names it under type, and a struct in its
// skitter tag.
type Type struct {
	Name string
	// Download says that the value is a URL whose file is to be stored.
	Download bool
	// IsJSON says that the value is a JSON object or array.
	IsJSON bool
	// HasLocale says that the type takes a locale.
	HasLocale bool
	// isNumber says that markup can change the value, as raised cents do.
	isNumber bool
	// isMoney says that the number is an amount of money, whatever the markup calls it.
	isMoney bool
	// checkFormat is nil for a type that takes no format.
	checkFormat func(format string) error
	// read gives [convert.ErrEmpty] for a match that is blank.
	read func(env *Env, match selector.Selection, o Options) (any, error)
}

// Options say how a page writes the values of a type.
type Options struct{ Format, Locale string }

// A date is the data of the type date. In an item it is its ISO text.
type date struct {
	time time.Time
	iso  string
}

// Types has every type.
var Types = []*Type{
	{Name: "int", checkFormat: convert.CheckNumberFormat, isNumber: true, read: readInt},
	{Name: "decimal", checkFormat: convert.CheckNumberFormat, isNumber: true, read: readDecimal},
	{Name: "price", checkFormat: convert.CheckNumberFormat, HasLocale: true, isNumber: true, isMoney: true, read: readPrice},
	{Name: "currency", HasLocale: true, read: readCurrency},
	{Name: "bool", read: readBool},
	{Name: "url", read: readURL},
	{Name: "date", checkFormat: convert.CheckDateFormat, HasLocale: true, read: readDate},
	{Name: "pairs", IsJSON: true, read: readPairs},
	{Name: "table", IsJSON: true, read: readTable},
	{Name: "markdown", read: readMarkdown},
	{Name: "file", read: readURL, Download: true},
	{Name: "image", read: readURL, Download: true},
}

// TypeNamed returns the type of this name, or nil.
func TypeNamed(name string) *Type {
	if i := slices.IndexFunc(Types, func(t *Type) bool { return t.Name == name }); i >= 0 {
		return Types[i]
	}
	return nil
}

// TypeNames returns the names of the types that pass the test.
func TypeNames(test func(*Type) bool) (names []string) {
	for _, t := range Types {
		if test(t) {
			names = append(names, t.Name)
		}
	}
	return names
}

// HasFormat reports whether t, which may be nil, takes a format.
func (t *Type) HasFormat() bool { return t != nil && t.checkFormat != nil }

// CheckFormat reports whether t, which may be nil, takes this format.
func (t *Type) CheckFormat(format string) error {
	if !t.HasFormat() {
		return fmt.Errorf("format needs type: one of %s", strings.Join(TypeNames((*Type).HasFormat), ", "))
	}
	return t.checkFormat(format)
}

// CheckLocale reports whether t, which may be nil, takes this locale.
func (t *Type) CheckLocale(locale string) error {
	if t == nil || !t.HasLocale {
		return fmt.Errorf("locale needs type: one of %s; a plain number takes a format", strings.Join(TypeNames(func(t *Type) bool { return t.HasLocale }), ", "))
	}
	return convert.CheckLocale(locale)
}

// Step returns a step that converts to the type. A blank match gives null.
func (t *Type) Step(o Options) Step {
	s := Step{Key: KeyType, Text: t.Name, Type: t, Spreads: t.IsJSON, options: o}
	s.Convert = func(env *Env, in Value) (Value, error) {
		match := s.Input(env, in)
		data, err := t.read(env, match, o)
		if err = cmp.Or(match.Err(), err); errors.Is(err, convert.ErrEmpty) {
			return Data(nil), nil
		}
		return Data(data), err
	}
	return s
}
