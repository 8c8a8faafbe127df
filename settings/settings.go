// Package settings holds a crawl's configuration: typed, declared settings
// whose values come from several sources, each with a priority.
//
// A value may be set before its setting is declared, so that a command line can
// be read before the spider and components that own the settings exist. Once
// all are declared, [Settings.Check] refuses what is misspelt or ill-typed.
//
// Reading an undeclared setting, or with the getter of another type, is a
// mistake in the program and panics. The package reads no file or environment
// variable unless it is given one, and its errors never show a secret's value.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
)

// ErrFrozen is the cause of a refused write after [Settings.Freeze].
var ErrFrozen = errors.New("settings are frozen once the crawl is built; set it earlier, or on a Copy")

// Settings is a set of declared settings and their values. It is safe for
// concurrent use, and shares no list or map with its callers. Make one with [New].
type Settings struct {
	mu       sync.RWMutex
	declared map[string]Entry
	writes   map[string][]write // by rising priority, then in order of arrival
	refused  []error            // what SetEnvironment had no way to return
	frozen   bool
}

// A write keeps its value as given, since the type may not be known yet.
type write struct {
	value    any
	priority Priority
	where    string
	secret   bool
}

// New returns settings with defs declared.
func New(defs ...Definition) *Settings {
	s := &Settings{declared: map[string]Entry{}, writes: map[string][]write{}}
	s.Declare(defs...)
	return s
}

// Declare adds settings, even after [Settings.Freeze]. A name may be declared again with
// the same type. The first definition is then kept, but the setting is secret if either
// says so. Declare panics if the types differ, or if a default has an unsupported type.
func (s *Settings) Declare(defs ...Definition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, def := range defs {
		if !supported(def.Default) {
			panic(fmt.Sprintf("settings: the default of %s is of type %T; use bool, int, float64, string, time.Duration, []string, []int or map[string]any", def.Name, def.Default))
		}
		if first, ok := s.declared[def.Name]; ok {
			if reflect.TypeOf(first.Default) != reflect.TypeOf(def.Default) {
				panic(fmt.Sprintf("settings: %s is declared both as %T and as %T", def.Name, first.Default, def.Default))
			}
			first.Secret = first.Secret || def.Secret
			s.declared[def.Name] = first
			continue
		}
		def.Default, def.Choices = clone(def.Default), slices.Clone(def.Choices)
		s.resolve(def)
	}
}

// Set writes a value at priority p. Text is converted as it would be from a
// command line: yes, no, true, false, on, off, 1 or 0; seconds or "1m30s";
// "404,500" or a JSON array; a JSON object. A nil value stands for the default.
//
// A map is laid over the maps of lower priority key by key. A key whose value is
// nil stays, with that value.
//
// Set changes nothing and returns an error if the settings are frozen, or if
// the setting is declared and the value does not fit it.
func (s *Settings) Set(name string, value any, p Priority) error {
	w := write{value: value, priority: p, where: p.String() + " settings"}
	if located, ok := value.(Located); ok {
		w.value, w.where, w.secret = located.Value, located.Where, located.Secret
	}
	var err error
	if w.value, err = normalize(w.value, 0); err != nil {
		return w.wrap(name, err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frozen {
		return w.wrap(name, ErrFrozen)
	}
	entry, declared := s.declared[name]
	if declared {
		entry.Secret = entry.Secret || w.secret
		if _, err := entry.convert(w.value); err != nil {
			return w.wrap(name, err)
		}
	}
	writes := s.writes[name]
	at := len(writes)
	for at > 0 && writes[at-1].priority > p {
		at--
	}
	// Clipping leaves the array that copies of s share as it is.
	s.writes[name] = slices.Insert(slices.Clip(writes), at, w)
	if declared {
		s.resolve(entry.Definition)
	}
	return nil
}

// SetMap calls [Settings.Set] for each of values, and returns all its errors.
func (s *Settings) SetMap(values map[string]any, p Priority) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(values)) {
		errs = append(errs, s.Set(name, values[name], p))
	}
	return errors.Join(errs...)
}

// Copy returns independent settings with the same declarations and values, not frozen.
func (s *Settings) Copy() *Settings {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return &Settings{declared: maps.Clone(s.declared), writes: maps.Clone(s.writes), refused: slices.Clone(s.refused)}
}

// Freeze makes every later write fail with [ErrFrozen].
func (s *Settings) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = true
}

// resolve works out a setting's value from its writes.
func (s *Settings) resolve(def Definition) {
	entry := Entry{Definition: def, Value: def.Default}
	for _, w := range s.writes[def.Name] {
		entry.Secret = entry.Secret || w.secret
		value, err := def.convert(w.value)
		if err != nil {
			continue // Check reports it
		}
		if over, ok := value.(map[string]any); ok && w.value != nil {
			merged := map[string]any{}
			maps.Copy(merged, entry.Value.(map[string]any))
			maps.Copy(merged, over)
			value = merged
		}
		entry.Value, entry.Priority = value, w.priority
	}
	s.declared[def.Name] = entry
}

func (w write) wrap(name string, err error) error {
	return fmt.Errorf("%s: %s: %w", w.where, name, err)
}
