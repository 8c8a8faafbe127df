package settings

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/skitter/skitter/internal/base/suggest"
)

// Bool returns a setting declared as a bool.
func (s *Settings) Bool(name string) bool { return get[bool](s, name) }

// Int returns a setting declared as an int.
func (s *Settings) Int(name string) int { return get[int](s, name) }

// Float returns a setting declared as a float64.
func (s *Settings) Float(name string) float64 { return get[float64](s, name) }

// Duration returns a setting declared as a time.Duration.
func (s *Settings) Duration(name string) time.Duration { return get[time.Duration](s, name) }

// String returns a setting declared as a string.
func (s *Settings) String(name string) string { return get[string](s, name) }

// Strings returns a copy of a setting declared as a []string.
func (s *Settings) Strings(name string) []string { return slices.Clone(get[[]string](s, name)) }

// Ints returns a copy of a setting declared as a []int.
func (s *Settings) Ints(name string) []int { return slices.Clone(get[[]int](s, name)) }

// Source returns the priority of the last write that gave name its value.
func (s *Settings) Source(name string) Priority { return s.entry(name).Priority }

// All returns every declared setting, sorted by name and fit to be shown: the
// values of secret settings, passwords in URLs and the values of map keys that
// name a credential are replaced by "***".
func (s *Settings) All() []Entry {
	s.mu.RLock()
	defer s.mu.RUnlock()
	entries := make([]Entry, 0, len(s.declared))
	for _, name := range s.names() {
		e := s.declared[name]
		e.Choices = slices.Clone(e.Choices)
		e.Default, e.Value = mask(clone(e.Default), e.Secret), mask(clone(e.Value), e.Secret)
		entries = append(entries, e)
	}
	return entries
}

func get[T any](s *Settings, name string) T {
	entry := s.entry(name)
	value, ok := entry.Value.(T)
	if !ok {
		panic(fmt.Sprintf("settings: %s is declared as %T but read as %T", name, entry.Default, value))
	}
	return value
}

func (s *Settings) entry(name string) Entry {
	s.mu.RLock()
	defer s.mu.RUnlock()
	entry, ok := s.declared[name]
	if !ok {
		panic(fmt.Sprintf("settings: %s is read but not declared%s", name, suggest.Hint(name, s.names())))
	}
	return entry
}

func (s *Settings) names() []string { return slices.Sorted(maps.Keys(s.declared)) }
