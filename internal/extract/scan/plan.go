package scan

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/matchlog"
	"github.com/skitter/skitter/selector"
)

// A plan says how to fill one type of struct.
type plan struct {
	members   []*member
	itemType  string
	described []*matchlog.Field
}

// A member is a field of a struct that Scan fills.
type member struct {
	field.Field
	index  int
	isList bool
	// group is set, in place of a chain, for a struct that shares its parent's scope.
	group      *plan
	isEmbedded bool
}

// A planner holds the plans begun so far, so that a type may contain itself.
type planner struct {
	*Scanner
	begun map[reflect.Type]*plan
}

// target returns the member that stands for a whole value of type t.
func (pl planner) target(t reflect.Type) (m *member, err error) {
	m = &member{}
	if hasQueries(t) {
		m.group, err = pl.plan(t)
	}
	return m, cmp.Or(err, pl.compile(m, t, tags{}))
}

func (pl planner) plan(t reflect.Type) (*plan, error) {
	if p := pl.begun[t]; p != nil {
		return p, nil
	}
	p := &plan{itemType: cmp.Or(t.Name(), matchlog.Untyped)}
	pl.begun[t] = p
	for declared := range t.Fields() {
		m, err := pl.member(declared)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", declared.Name, err)
		}
		if m == nil {
			continue
		}
		if m.Info != nil {
			p.described = append(p.described, m.Info)
		}
		p.members = append(p.members, m)
	}
	return p, nil
}

// member returns nil for a field that Scan leaves alone.
func (pl planner) member(declared reflect.StructField) (*member, error) {
	if declared.Tag.Get("skitter") == "-" {
		return nil, nil
	}
	name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
	m := &member{Field: field.Field{Name: declared.Name}, index: declared.Index[0]}
	m.isEmbedded = declared.Anonymous && name == "" && hasQueries(declared.Type)
	if len(queryKeys(declared.Tag)) == 0 {
		return pl.group(m, declared)
	}
	t, err := readTags(declared.Tag)
	if err != nil {
		return nil, err
	}
	if !declared.IsExported() {
		return nil, errors.New("it has a query but is not exported")
	}
	if err := pl.compile(m, declared.Type, t); err != nil {
		return nil, err
	}
	if !m.isEmbedded && declared.Tag.Get("json") != "-" {
		m.describe(cmp.Or(name, declared.Name), declared.Type)
		m.Info.Omittable = strings.Contains(options, "omit")
	}
	return m, nil
}

func (pl planner) group(m *member, declared reflect.StructField) (_ *member, err error) {
	if declared.Anonymous && declared.Type.Kind() == reflect.Pointer && hasQueries(declared.Type.Elem()) {
		return nil, errors.New("embed the struct itself, not a pointer to it")
	}
	if !declared.IsExported() && !declared.Anonymous || !hasQueries(declared.Type) {
		return nil, nil
	}
	m.group, err = pl.plan(declared.Type)
	return m, err
}

// compile gives m the steps of its tags, followed by those that make a value of type t.
func (pl planner) compile(m *member, t reflect.Type, tags tags) error {
	steps, mayBeJSON := tags.steps, tags.mayBeJSON()
	if m.isList = isList(t); m.isList {
		if t = t.Elem(); mayBeJSON || len(steps) == 0 {
			steps = append(steps, spreadArray(t))
		}
	}
	making, err := pl.making(t, tags, m.isEmbedded)
	if err != nil {
		return err
	}
	m.Chain, m.Required = field.NewChain(append(steps, making...), m.isList, tags.fromPage), tags.required
	switch {
	case tags.fallback == nil:
		return nil
	case m.isList:
		return errors.New("a list cannot have a default")
	case m.Chain.Last().Key == field.KeyFields:
		return errors.New("a struct cannot have a default; give its fields theirs")
	}
	tags.options = field.Options{} // a programmer writes numbers and dates one way
	if making, err = pl.making(t, tags, false); err != nil {
		return err
	}
	m.Default = field.NewChain(append([]field.Step{field.Constant(*tags.fallback)}, making...), false, false)
	if _, err := m.Default.Eval(field.Nowhere(), field.Page()); err != nil {
		return fmt.Errorf("its default: %w", err)
	}
	return nil
}

// spreadArray returns a step that fills a list from a lone match that is a JSON array,
// or null in its place, unless that is the list's one member.
func spreadArray(memberType reflect.Type) field.Step {
	return field.Step{Key: "all", Whole: true, Convert: func(_ *field.Env, list field.Value) (field.Value, error) {
		if list.Len() != 1 {
			return list, nil
		}
		match := list.At(0).Selection()
		members := match.Children()
		if match.Kind() == selector.KindNull || match.Kind() == selector.KindArray &&
			(memberType.Kind() != reflect.Slice || members.Len() == 0 || members.Kind() == selector.KindArray) {
			return field.Matches(members), nil
		}
		return list, nil
	}}
}

// describe prepares what the checks are told of the member, whose type is t.
func (m *member) describe(name string, t reflect.Type) {
	m.Info = &matchlog.Field{Name: name}
	defer func() { _ = recover() }() // a type's MarshalJSON need not expect its zero value
	m.Info = m.Describe(name)
	// A zero that is not null or blank could be taken for a value that was found.
	if (m.Default == nil || string(m.Info.StandIn) == "null") && !m.isList && t.Kind() != reflect.String && t.Kind() != reflect.Pointer {
		m.Info.StandIn = field.JSON(reflect.New(t).Interface())
	}
}
