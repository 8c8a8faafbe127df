// Package field evaluates fields: the rules that make one value of an item from a page.
// Rule files and the struct tags of Scan are its two front ends, so they cannot disagree.
//
// A [Field] is a [Chain] of steps, with a default. Each [Step] works on the [Value] that
// the one before it gave. To add a key such as css, add an entry to [Kinds]. To add a
// type such as int, add one to [Types]. Both front ends read those tables; a test in
// package rules then asks for the same word in rules/schema.json.
//
// The package reads only what its [Env] hands it. Fields, chains and steps never change
// once they are built, and are shared between goroutines; an Env belongs to one.
package field

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/skitter/skitter/internal/extract/matchlog"
	"github.com/skitter/skitter/selector"
)

// A Field is the rule for one value of an item.
type Field struct {
	Name  string
	Chain *Chain
	// Default stands in for a value that is missing or fails to convert. It may be nil.
	Default  *Chain
	Required bool
	// Hidden fields are there for later fields to read, and are left out of the item.
	Hidden bool
	// Info is what the checks are told of the field, or nil if they do not count it.
	Info *matchlog.Field
}

// A Mistake is an error in the rules, as opposed to the page. No default hides it.
type Mistake struct{ Err error }

func (m Mistake) Error() string { return m.Err.Error() }

func (m Mistake) Unwrap() error { return m.Err }

// IsMistake reports whether err is or wraps a [Mistake].
func IsMistake(err error) bool {
	_, is := errors.AsType[Mistake](err)
	return is
}

// Read returns the field's value in scope, as [Value.Data] gives it, and counts it towards
// the page's output. A value that is missing gives way to earlier, which is what a page
// before this one found, and then to the default. An error makes the item invalid.
func (f *Field) Read(env *Env, scope Value, earlier any) (any, error) {
	found, err := f.Chain.Eval(env, scope)
	var value any
	if err == nil {
		value, err = found.spend(env.Meter)
	}
	if err != nil && (f.Default == nil || IsMistake(err) || env.Meter.Err() != nil) {
		err = fmt.Errorf("field %s: %w", f.Name, err)
	} else if IsMissing(value) {
		value, err = f.replaceMissing(env, found, value, earlier)
	}
	if err != nil && f.Info != nil {
		env.Notes.Refused(env.ItemType, f.Info.Name)
	}
	return value, err
}

// Unread is [Field.Read] for a page that could not be downloaded.
func (f *Field) Unread(earlier any) (any, error) {
	var value any
	env := Nowhere()
	if steps := f.Chain.Steps; len(steps) == 1 && steps[0].Key == KeyValue && !f.Chain.All {
		constant, _ := f.Chain.Eval(env, Page()) // a constant cannot fail
		value = constant.Data()
	} else if f.Chain.All {
		value = []any{}
	}
	if !IsMissing(value) {
		return value, nil
	}
	return f.replaceMissing(env, Value{}, value, earlier)
}

func (f *Field) replaceMissing(env *Env, found Value, value, earlier any) (any, error) {
	if !IsMissing(earlier) {
		return earlier, nil
	}
	if step := found.Missed(); step != nil && step != f.Chain.Source() {
		env.Notes.MissedLate(env.ItemType, f.Info, step.Key, step.Text)
	}
	if f.Default != nil {
		fallback, err := f.Default.Eval(env, Page())
		if err != nil {
			return nil, fmt.Errorf("field %s: its default: %w", f.Name, err)
		}
		value = fallback.Data()
	}
	if !f.Required || !IsMissing(value) {
		env.Notes.StoodIn(env.ItemType, f.Info)
		return value, nil
	}
	if step := found.Missed(); step != nil || found.Len() == 0 {
		return nil, fmt.Errorf("field %s is required, but %s found nothing", f.Name, cmp.Or(step, f.Chain.Source()))
	}
	return nil, fmt.Errorf("field %s is required, but %s found nothing except a blank", f.Name, f.Chain.Source())
}

// Describe returns what the checks should be told of the field, under its name in the
// item's JSON. The caller completes it and stores it in Info.
func (f *Field) Describe(name string) *matchlog.Field {
	source := f.Chain.Source()
	info := &matchlog.Field{Name: name, Selector: source.Text, FromPage: f.Chain.FromPage}
	if source.Query == nil {
		info.Selector = source.Rule()
	}
	// An expression alone may give the same value on any page.
	info.Telling = f.Default == nil && source.Key != KeyValue && source.Rule() != "from url" && f.Chain.head > 0
	if f.Default != nil {
		if fallback, err := f.Default.Eval(Nowhere(), Page()); err == nil {
			info.StandIn = JSON(fallback.Data())
		}
	}
	if rest := f.Chain.afterSelector(); rest != nil {
		info.Read = rest.readText
	}
	return info
}

// afterSelector returns the steps that follow a first step of CSS or XPath, or nil if
// the match's text is not all that they need.
func (c *Chain) afterSelector() *Chain {
	if !c.Source().ReadsMarkup() || c.Source().Query == nil {
		return nil
	}
	for _, s := range c.Steps[1:] {
		if s.Whole || s.Key == KeyHTML || s.Key == KeyFields || s.onMarkup {
			return nil
		}
	}
	return &Chain{Steps: c.Steps[1:], head: len(c.Steps) - 1}
}

// readText returns the text of the value that c makes of a match with this text, or "".
func (c *Chain) readText(text string) (result string) {
	defer func() { _ = recover() }() // the methods of a user's Go type need not expect any text
	found, err := c.Eval(Nowhere(), Match(selector.Text(text)))
	if err != nil || IsMissing(found.Data()) {
		return ""
	}
	encoded := JSON(found.Data())
	if json.Unmarshal(encoded, &result) != nil {
		return string(encoded)
	}
	return result
}
