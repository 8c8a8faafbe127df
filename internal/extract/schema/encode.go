package schema

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/selector"
)

// References let a small page describe a huge result.
const (
	maxValues = 250_000
	maxBytes  = 64 << 20
	maxDepth  = 100 // of things; deeper ones are written without their properties
)

var errTooLarge = errors.New("the schema.org data that the path leads to is over 64 MiB or 250,000 values; give a longer path")

// An encoder writes things as JSON-LD.
type encoder struct {
	bytes.Buffer
	strings *json.Encoder
	open    map[*Thing]bool
}

func encode(values []Property) (selector.Selection, error) {
	if len(values) == 0 {
		return selector.Selection{}, nil
	}
	e := &encoder{open: map[*Thing]bool{}}
	e.strings = plainjson.NewEncoder(e)
	e.list(values, true)
	if e.Len() > maxBytes {
		return selector.Selection{}, errTooLarge
	}
	return selector.ParseJSON(e.String()).Children(), nil
}

func (e *encoder) text(text string) { _ = e.strings.Encode(text) } // a string cannot fail

func (e *encoder) list(values []Property, expand bool) {
	e.WriteByte('[')
	for i, value := range values {
		if i > 0 {
			e.WriteByte(',')
		}
		e.value(value, expand)
	}
	e.WriteByte(']')
}

// value writes p. With expand, a reference is written as the thing that it names,
// whose own references then stay as they are.
func (e *encoder) value(p Property, expand bool) {
	switch t := p.Thing; {
	case e.Len() > maxBytes:
	case t == nil && p.isBare:
		e.WriteString(p.text)
	case t == nil:
		e.text(p.Text())
	case expand && len(t.Properties) == 0 && t.definition() != nil:
		e.thing(t.definition(), len(e.open) == 0)
	default:
		e.thing(t, expand)
	}
}

func (e *encoder) thing(t *Thing, expand bool) {
	var names []string
	members := map[string][]Property{}
	add := func(p Property) {
		if members[p.Name] == nil {
			names = append(names, p.Name)
		}
		members[p.Name] = append(members[p.Name], p)
	}
	for _, name := range t.Types {
		add(Property{Name: "@type", text: name})
	}
	if t.ID != "" {
		add(Property{Name: "@id", text: t.ID})
	}
	if !e.open[t] && len(e.open) < maxDepth {
		e.open[t] = true
		defer delete(e.open, t)
		for _, p := range t.withTwin() {
			add(p)
		}
	}
	e.WriteByte('{')
	for i, name := range names {
		if i > 0 {
			e.WriteByte(',')
		}
		e.text(name)
		e.WriteByte(':')
		if values := members[name]; len(values) > 1 || values[0].inList {
			e.list(values, expand)
		} else {
			e.value(values[0], expand)
		}
	}
	e.WriteByte('}')
}
