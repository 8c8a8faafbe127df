// Package scan fills structs from a page, by the queries in their tags. Tags are
// read once for each type, into a plan.
package scan

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/extract/clue"
	"github.com/skitter/skitter/selector"
)

// A TagError is a mistake in the struct, as opposed to the page.
type TagError struct{ error }

func (e TagError) Unwrap() error { return e.error }

// A field says where one value comes from, and how it is stored.
type field struct {
	name  string
	index int

	from             string // "", "page" or "url"
	column           string
	markup, re, json *selector.Query
	required         bool
	isURL, isHTML    bool
	format           string
	fallback         *string // the default
	isList           bool
	store            store
	group            *plan // in place of all the above: a struct that shares its parent's scope
	isEmbedded       bool
	described        *clue.Field // nil unless it is a member of the struct's JSON
}

type plan struct {
	fields    []field
	itemType  string
	described []*clue.Field
}

var plans sync.Map // reflect.Type → *field, which stands for the whole value

func planFor(t reflect.Type) (*field, error) {
	if f, ok := plans.Load(t); ok {
		return f.(*field), nil
	}
	f := &field{}
	if err := f.compileType(t, planner{}); err != nil {
		return nil, TagError{fmt.Errorf("cannot scan into %s: %w", t, err)}
	}
	plans.Store(t, f)
	return f, nil
}

// A planner holds the plans begun so far, so that a type may contain itself.
type planner map[reflect.Type]*plan

func (known planner) plan(t reflect.Type) (*plan, error) {
	if p := known[t]; p != nil {
		return p, nil
	}
	p := &plan{itemType: cmp.Or(t.Name(), clue.Untyped)}
	known[t] = p
	for declared := range t.Fields() {
		f, err := known.field(declared)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", declared.Name, err)
		}
		if f == nil {
			continue
		}
		if f.describe(declared); f.described != nil {
			p.described = append(p.described, f.described)
		}
		p.fields = append(p.fields, *f)
	}
	return p, nil
}

var (
	sourceTags = []string{"css", "xpath", "re", "jsonpath", "column", "from"}
	sourceKey  = regexp.MustCompile(`(?i)(?:^|[\s,])(` + strings.Join(sourceTags, "|") + `)\s*:`)
	tagValue   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// field returns nil for a field that Scan leaves alone.
func (known planner) field(declared reflect.StructField) (*field, error) {
	if declared.Tag.Get("skitter") == "-" {
		return nil, nil
	}
	f := &field{name: declared.Name, index: declared.Index[0]}
	// Lookup passes over what is malformed, which would leave the field empty.
	keys := sourceKey.FindAllStringSubmatch(tagValue.ReplaceAllString(string(declared.Tag), `""`), -1)
	for _, key := range keys {
		name := strings.ToLower(key[1])
		if value, _ := declared.Tag.Lookup(name); value == "" {
			return nil, fmt.Errorf(`its %s tag is empty or malformed; write %[1]s:"…" with spaces between tags, and each backslash twice`, name)
		}
	}
	if len(keys) == 0 {
		return known.group(f, declared)
	}
	if !declared.IsExported() {
		return nil, errors.New("it has a query but is not exported")
	}
	if err := f.readTags(declared.Tag); err != nil {
		return nil, err
	}
	f.isURL = f.isURL || isDownload(declared.Type)
	if err := f.compileType(declared.Type, known); err != nil {
		return nil, err
	}
	if f.fallback != nil {
		if err := f.storeDefault(nowhere(), reflect.New(declared.Type).Elem()); err != nil {
			return nil, fmt.Errorf("its default: %w", err)
		}
	}
	return f, nil
}

// isDownload goes by name, since the package of File and Image imports this one.
func isDownload(t reflect.Type) bool {
	for t.Name() == "" && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
		t = t.Elem()
	}
	return t.String() == "skitter.File" || t.String() == "skitter.Image"
}

func (known planner) group(f *field, declared reflect.StructField) (_ *field, err error) {
	if declared.Anonymous && declared.Type.Kind() == reflect.Pointer && hasQueries(declared.Type.Elem()) {
		return nil, errors.New("embed the struct itself, not a pointer to it")
	}
	if !declared.IsExported() && !declared.Anonymous || !hasQueries(declared.Type) {
		return nil, nil
	}
	f.group, err = known.plan(declared.Type)
	return f, err
}

func hasQueries(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for declared := range t.Fields() {
		if sourceKey.MatchString(tagValue.ReplaceAllString(string(declared.Tag), `""`)) || hasQueries(declared.Type) {
			return true
		}
	}
	return false
}

func (f *field) readTags(tag reflect.StructTag) error {
	var errs []error
	compile := func(name string, with func(string) (*selector.Query, error), into **selector.Query) {
		if text := tag.Get(name); text != "" {
			var err error
			*into, err = with(text)
			errs = append(errs, err)
		}
	}
	compile("css", selector.CompileCSS, &f.markup)
	compile("xpath", selector.CompileXPath, &f.markup)
	compile("re", selector.CompileRe, &f.re)
	compile("jsonpath", selector.CompileJSON, &f.json)
	f.from, f.column, f.format = tag.Get("from"), tag.Get("column"), tag.Get("format")
	if fallback, ok := tag.Lookup("default"); ok {
		f.fallback = &fallback
	}
	switch {
	case tag.Get("css") != "" && tag.Get("xpath") != "":
		return errors.New("give css or xpath, not both")
	case f.from != "" && f.column != "":
		return errors.New("give from or column, not both")
	case f.from != "" && f.from != "page" && f.from != "url":
		return fmt.Errorf(`from is "page" or "url", not %q`, f.from)
	}
	for word := range strings.SplitSeq(tag.Get("skitter"), ",") {
		switch word {
		case "", "key":
		case "required":
			f.required = true
		case "url":
			f.isURL = true
		case "html":
			f.isHTML = true
		default:
			words := []string{"key", "required", "url", "html"}
			return fmt.Errorf("the skitter tag has %q, which is none of %q%s", word, words, suggest.Hint(word, words))
		}
	}
	return errors.Join(errs...)
}
