package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
)

// downloads reports whether f, or a field inside it, has the type file or image.
func downloads(f *field.Field) bool {
	last := f.Chain.Last()
	return last.Type != nil && last.Type.Download || slices.ContainsFunc(last.Fields, downloads)
}

// mediaFields has the fields of type file or image, by the type of item. Their values
// are plain URLs until an item is whole, and so while `then` carries it.
type mediaFields map[string][]*field.Field

// mediaComponents stand on both sides of the pipelines that download.
func (p *program) mediaComponents() []skitter.Component {
	fields := mediaFields{}
	for _, first := range p.pages {
		for _, pg := range chain(first) {
			for _, f := range pg.fields {
				if downloads(f.Field) {
					fields[first.name] = append(fields[first.name], f.Field)
				}
			}
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return []skitter.Component{
		skitter.NewPipeline("mediafields", 90, func(c skitter.Crawler) (mediaStep, error) {
			return mediaStep{fields, wantFile}, fields.checkStores(c)
		}),
		skitter.NewPipeline("mediarequired", 120, func(skitter.Crawler) (mediaStep, error) {
			return mediaStep{fields, requireFile}, nil
		}),
	}
}

func (m mediaFields) checkStores(c skitter.Crawler) error {
	var missing []string
	for _, fields := range m {
		for _, f := range fields {
			for step := range f.Chain.Walk {
				if step.Type == nil || !step.Type.Download {
					continue
				}
				if setting := strings.ToUpper(step.Type.Name) + "S_STORE"; c.Settings().String(setting) == "" {
					missing = append(missing, fmt.Sprintf("%s: the field %s has type %s, so set %s to a folder or an s3:// address", step.Place, f.Name, step.Type.Name, setting))
				}
			}
		}
	}
	if len(missing) > 0 {
		return errors.New(slices.Min(missing))
	}
	return nil
}

// A mediaStep is a pipeline that does one thing to each value of such a field.
type mediaStep struct {
	fields mediaFields
	do     func(f *field.Field, value any) (any, error)
}

func (m mediaStep) Process(_ *skitter.Page, item any) (any, error) {
	record, ok := item.(*skitter.Record)
	if !ok {
		return item, nil
	}
	if err := m.inRecord(m.fields[record.Type], record); err != nil {
		return nil, err
	}
	return record, nil
}

func (m mediaStep) inRecord(fields []*field.Field, record *skitter.Record) error {
	for _, f := range fields {
		if value, ok := record.Get(f.Name); ok && downloads(f) {
			value, err := m.inValue(f, value)
			if err != nil {
				return err
			}
			record.Set(f.Name, value)
		}
	}
	return nil
}

// inValue goes into lists and nested objects, which are JSON text until it has been there.
func (m mediaStep) inValue(f *field.Field, value any) (_ any, err error) {
	nested := f.Chain.Last().Fields
	switch value := value.(type) {
	case json.RawMessage:
		var members []json.RawMessage
		if record := new(skitter.Record); nested != nil && record.UnmarshalJSON(value) == nil {
			return m.inValue(f, record)
		} else if nested == nil && value[0] == '[' {
			return m.inValue(f, spread(value))
		} else if json.Unmarshal(value, &members) == nil {
			list := make([]any, len(members))
			for i, member := range members {
				list[i] = member
			}
			return m.inValue(f, list)
		}
		return value, nil
	case *skitter.Record:
		return value, m.inRecord(nested, value)
	case []any:
		list := make([]any, len(value))
		for i, member := range value {
			if list[i], err = m.inValue(f, member); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	if nested != nil {
		return value, nil // a default
	}
	return m.do(f, value)
}

// wantFile turns a URL into what the pipelines download.
func wantFile(f *field.Field, value any) (any, error) {
	url, isText := value.(string)
	switch {
	case !isText:
		return value, nil
	case field.IsMissing(url):
		return nil, nil
	case f.Chain.Last().Type.Name == "image":
		return skitter.Image{File: skitter.File{URL: url}}, nil
	}
	return skitter.File{URL: url}, nil
}

// requireFile makes the item invalid if the field is required and its download failed.
func requireFile(f *field.Field, value any) (any, error) {
	file, _ := value.(skitter.File)
	if image, ok := value.(skitter.Image); ok {
		file = image.File
	}
	if f.Required && file.Error != "" {
		return nil, fmt.Errorf("field %s is required, but its %s failed: %s", f.Name, f.Chain.Last().Type.Name, file.Error)
	}
	return value, nil
}
