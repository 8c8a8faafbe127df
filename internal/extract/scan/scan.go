// Package scan fills structs from a page, by the queries in their tags. It is a front
// end of package field: the tags of a type are compiled once, into a plan of fields, and
// the last step of each field makes a value of its Go type.
package scan

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/matchlog"
	"github.com/skitter/skitter/selector"
)

// maxDepth stops a type that contains itself, if its query matches the element
// that it starts from.
const maxDepth = 100

var errTooDeep = mistake(`structs nest over %d deep; begin a recursive field's query with ":scope >"`, maxDepth)

func mistake(format string, args ...any) error {
	return field.Mistake{Err: fmt.Errorf(format, args...)}
}

// A Scanner keeps the plans of the types that it has met. It is safe for concurrent use.
// Its errors are a [field.Mistake] if the struct is at fault, and not the page.
type Scanner struct {
	// Implied names the field type of the Go types that always have one, as a file has url.
	Implied map[reflect.Type]string

	targets sync.Map // reflect.Type → *member, which stands for the whole value
}

// Whole fills the struct that target points to from the page.
func (s *Scanner) Whole(env *field.Env, target any) error {
	m, into, err := s.prepare(target)
	if err != nil {
		return err
	}
	if m.group == nil {
		return mistake("cannot scan a whole page into %s; pass a struct, or a selection to ScanFrom", into.Type())
	}
	return m.group.fill(env, field.Page(), into, false)
}

// From fills target from the first match or, if it is a slice, from each.
func (s *Scanner) From(env *field.Env, matches selector.Selection, target any) error {
	m, into, err := s.prepare(target)
	scope := field.Match(matches)
	switch {
	case err != nil:
		return err
	case matches.Err() != nil:
		return matches.Err()
	case m.isList:
		scope = field.Matches(matches)
	case matches.Len() == 0:
		return errors.New("the selection to scan is empty")
	case m.group != nil && !scope.IsNull():
		return m.group.fill(env, scope, into, false)
	}
	found, err := m.Chain.Eval(env, scope)
	if err == nil {
		m.assign(found.Data(), into)
	}
	return err
}

func (s *Scanner) prepare(target any) (*member, reflect.Value, error) {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return nil, pointer, mistake("cannot scan into %T; pass a pointer, as in &item", target)
	}
	t := pointer.Type().Elem()
	if m, ok := s.targets.Load(t); ok {
		return m.(*member), pointer.Elem(), nil
	}
	m, err := planner{s, map[reflect.Type]*plan{}}.target(t)
	if err != nil {
		return nil, pointer, mistake("cannot scan into %s: %w", t, err)
	}
	s.targets.Store(t, m)
	return m, pointer.Elem(), nil
}

// fill sets the members of a struct. If the struct is embedded, they count for the checks
// as fields of the item that it is embedded in.
func (p *plan) fill(env *field.Env, scope field.Value, into reflect.Value, isEmbedded bool) error {
	if env.Depth >= maxDepth {
		return errTooDeep
	}
	outer := env.ItemType
	env.Depth++
	defer func() { env.Depth, env.ItemType = env.Depth-1, outer }()
	if !isEmbedded {
		env.ItemType = p.itemType
	}
	env.Notes.Read(matchlog.Reading{Type: env.ItemType, Fields: p.described, InMatch: !scope.IsPage()})
	for _, m := range p.members {
		if err := m.fill(env, scope, into.Field(m.index)); errors.Is(err, errTooDeep) {
			return errTooDeep // without the hundred names of the fields around it
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (m *member) fill(env *field.Env, scope field.Value, into reflect.Value) error {
	if m.group != nil {
		if err := m.group.fill(env, scope, into, m.isEmbedded); err != nil {
			return fmt.Errorf("field %s: %w", m.Name, err)
		}
		return nil
	}
	if q := m.Chain.Source().Query; q != nil && q.FromRoot() && !m.Chain.FromPage {
		if match := scope.Selection(); match.Kind() == selector.KindElement && match.Parent().Len() > 0 {
			return mistake(`field %s: %s searches the whole page, not the match; begin it with "." or add from:"page"`, m.Name, q)
		}
	}
	data, err := m.Read(env, scope, nil)
	if err == nil {
		m.assign(data, into)
	}
	return err
}

// assign stores what the member's steps gave. A blank match keeps its place in a list as
// a zero, so that lists stay in step.
func (m *member) assign(data any, into reflect.Value) {
	if !m.isList {
		set(into, data)
		return
	}
	list, _ := data.([]any)
	into.Set(reflect.MakeSlice(into.Type(), len(list), len(list)))
	for i, data := range list {
		set(into.Index(i), data)
	}
}

func set(into reflect.Value, pointer any) {
	if pointer == nil {
		into.SetZero()
		return
	}
	into.Set(reflect.ValueOf(pointer).Elem())
}
