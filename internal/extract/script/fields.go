package script

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// This file gives code the sources and types of a rule file's fields.

// sourceChain returns the chain of the field {key: argument}.
func sourceChain(key, argument string) (*field.Chain, error) {
	kind := field.Kinds[slices.IndexFunc(field.Kinds, func(k field.Kind) bool { return k.Key == key })]
	step, err := kind.Step(argument, nil)
	return field.NewChain([]field.Step{step}, false, false), err
}

// schema is the method of both the page and a selection.
func schema(c call) (starlark.Value, error) {
	var path string
	if err := c.unpack("path", &path); err != nil {
		return nil, err
	}
	chain, err := sourceChain(c.name, path)
	if err != nil {
		return nil, err
	}
	scopes := []field.Value{field.Page()}
	if from, ok := c.self.(*selection); ok {
		scopes = make([]field.Value, from.Len())
		for i := range scopes {
			scopes[i] = field.Match(from.at(i))
		}
	}
	found := &selection{isList: true}
	for _, scope := range scopes {
		matches, err := chain.Every(c.page.Env, scope)
		if err = cmp.Or(err, c.step(), c.spend(matches.Len(), 2*valueSize)); err != nil {
			return nil, err
		}
		for match := range matches.All() {
			found.picked = append(found.picked, match.Selection())
		}
	}
	return found, nil
}

func auto(c call) (starlark.Value, error) {
	var name string
	if err := c.unpack("name", &name); err != nil {
		return nil, err
	}
	chain, err := sourceChain(c.name, name)
	if err != nil {
		return nil, err
	}
	return c.evalChain(chain, field.Page())
}

func (r *Run) evalChain(chain *field.Chain, scope field.Value) (starlark.Value, error) {
	found, err := chain.Eval(r.page.Env, scope)
	data := found.Data()
	if err = cmp.Or(err, r.spend(1, field.SizeOf(data))); err != nil {
		return nil, err
	}
	return r.fromData(data)
}

// A conversion is the arguments of get and getall that name a type.
type conversion struct {
	typeName string
	field.Options
}

// reader returns the function that gives the value of one match.
func (c call) reader(to conversion) (func(selector.Selection) (starlark.Value, error), error) {
	if to == (conversion{}) {
		return c.get, nil
	}
	t := field.TypeNamed(to.typeName)
	var err error
	if t == nil || t.Download {
		return nil, c.errorf("type must be one of %s", strings.Join(field.TypeNames(func(t *field.Type) bool { return !t.Download }), ", "))
	}
	if to.Format != "" {
		err = t.CheckFormat(to.Format)
	}
	if to.Locale != "" && err == nil {
		err = t.CheckLocale(to.Locale)
	}
	chain := field.NewChain([]field.Step{t.Step(to.Options)}, false, false)
	return func(match selector.Selection) (starlark.Value, error) { return c.evalChain(chain, field.Match(match)) }, err
}
