package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter"
)

// isMedia reports whether a value of this type is downloaded.
func (t fieldType) isMedia() bool { return t.name == "file" || t.name == "image" }

// isURL reports whether a value of this type is read as a link.
func (t fieldType) isURL() bool { return t.name == "url" || t.isMedia() }

// mediaFields has the fields of type file or image, by the type of item. Their values
// are plain URLs until an item is whole, and so while `then` carries it.
type mediaFields map[string][]*field

// mediaComponents stand on both sides of the pipelines that download.
func (p *program) mediaComponents() []skitter.Component {
	fields := mediaFields{}
	for _, first := range p.pages {
		for _, pg := range chain(first) {
			for _, f := range pg.fields {
				if f.kind.isMedia() {
					fields[first.name] = append(fields[first.name], f)
				}
			}
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return []skitter.Component{
		skitter.NewPipeline("mediafields", 90, func(c skitter.Crawler) (mediaStep, error) {
			return mediaStep{fields, (*field).want}, fields.checkStores(c)
		}),
		skitter.NewPipeline("mediarequired", 120, func(skitter.Crawler) (mediaStep, error) {
			return mediaStep{fields, (*field).insist}, nil
		}),
	}
}

func (m mediaFields) checkStores(c skitter.Crawler) error {
	var missing []string
	for _, fields := range m {
		for _, f := range fields {
			if setting := strings.ToUpper(f.kind.name) + "S_STORE"; c.Settings().String(setting) == "" {
				missing = append(missing, fmt.Sprintf("%s: the field %s has type %s, so set %s to a folder or an s3:// address", f.at.Place, f.name, f.kind.name, setting))
			}
		}
	}
	if len(missing) > 0 {
		return errors.New(slices.Min(missing))
	}
	return nil
}

// A mediaStep is a pipeline that does one thing to each such field.
type mediaStep struct {
	fields mediaFields
	do     func(f *field, value any) (any, error)
}

func (m mediaStep) Process(_ *skitter.Page, item any) (any, error) {
	record, ok := item.(*skitter.Record)
	if !ok {
		return item, nil
	}
	for _, f := range m.fields[record.Type] {
		if value, ok := record.Get(f.name); ok {
			value, err := m.do(f, value)
			if err != nil {
				return nil, err
			}
			record.Set(f.name, value)
		}
	}
	return record, nil
}

// want turns the URLs in value into what the pipelines download.
func (f *field) want(value any) (any, error) {
	switch value := value.(type) {
	case string:
		if isMissing(value) {
			return nil, nil
		} else if f.kind.name == "image" {
			return skitter.Image{File: skitter.File{URL: value}}, nil
		}
		return skitter.File{URL: value}, nil
	case json.RawMessage: // a list that `then` has carried
		var list []any
		if json.Unmarshal(value, &list) == nil {
			return f.want(list)
		}
	case []any:
		list := make([]any, len(value))
		for i, member := range value {
			list[i], _ = f.want(member)
		}
		return list, nil
	}
	return value, nil
}

// insist makes the item invalid if the field is required and a download of it failed.
func (f *field) insist(value any) (any, error) {
	switch got := value.(type) {
	case skitter.Image:
		_, err := f.insist(got.File)
		return value, err
	case skitter.File:
		if f.required && got.Error != "" {
			return nil, fmt.Errorf("field %s is required, but its %s failed: %s", f.name, f.kind.name, got.Error)
		}
	case []any:
		for _, member := range got {
			if _, err := f.insist(member); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}
