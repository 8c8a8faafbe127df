package scan

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/extract/clue"
	"github.com/skitter/skitter/selector"
)

// describe prepares what the checks are told of the field.
func (f *field) describe(declared reflect.StructField) {
	tag := declared.Tag.Get("json")
	name, options, _ := strings.Cut(tag, ",")
	if f.isEmbedded = declared.Anonymous && name == "" && hasQueries(declared.Type); f.isEmbedded || f.group != nil || tag == "-" {
		return
	}
	f.described = &clue.Field{Name: cmp.Or(name, declared.Name), Selector: cmp.Or(f.column, "from "+f.from), FromPage: f.from == "page"}
	f.described.Omittable = strings.Contains(options, "omit")
	f.described.Telling = f.fallback == nil && f.from != "url"
	if first := cmp.Or(f.markup, f.re, f.json); first != nil {
		f.described.Selector = first.String()
	}
	t := declared.Type
	if f.isList {
		t = t.Elem()
	} else if f.fallback != nil || t.Kind() != reflect.String && t.Kind() != reflect.Pointer {
		f.described.StandIn = encoded(t, func(into reflect.Value) error {
			if f.fallback == nil {
				return nil
			}
			return f.storeDefault(nowhere(), into)
		})
	}
	if f.markup != nil && f.json == nil && !f.isHTML && !hasQueries(t) {
		f.described.Read = func(text string) string { return f.read(text, t) }
	}
}

// read returns the text of the value that the field makes of a match with this text.
func (f *field) read(text string, t reflect.Type) string {
	match := selector.Text(text, selector.OnError(nil))
	if f.re != nil {
		match = match.Select(f.re)
	}
	value := string(encoded(t, func(into reflect.Value) error { return f.store(nowhere(), match, into) }))
	if unquoted, err := strconv.Unquote(value); err == nil {
		return unquoted
	}
	return value
}

// encoded returns the JSON of a t that fill has set, or nil.
func encoded(t reflect.Type, fill func(reflect.Value) error) (data []byte) {
	defer func() { _ = recover() }() // a type's own methods need not expect this
	if value := reflect.New(t); fill(value.Elem()) == nil {
		data, _ = json.Marshal(value.Interface())
	}
	return data
}

// nowhere is the scope of text that is on no page.
func nowhere() scope {
	return scope{Page: &Page{Resolve: func(href string) (string, error) { return href, nil }}}
}
