package column

import (
	"fmt"
	"iter"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed/format"
)

// A Field sums up the values that items have under one name.
type Field struct {
	Name string
	Type Type
	// Element is the type of the members of its lists, and Objects says that it
	// has objects too.
	Element Type
	Objects bool
	// Longest is the size of its longest value, as JSON.
	Longest int
}

// A Survey gathers the fields of items, in the order in which they first come.
type Survey struct {
	Fields []Field
	index  map[string]int
}

// NewSurvey returns a survey that begins with the named fields.
func NewSurvey(names []string) *Survey {
	s := &Survey{index: map[string]int{}}
	for _, name := range names {
		s.field([]byte(name))
	}
	return s
}

func (s *Survey) field(name []byte) *Field {
	i, ok := s.index[string(name)]
	if !ok {
		i = len(s.Fields)
		s.index[string(name)], s.Fields = i, append(s.Fields, Field{Name: string(name)})
	}
	return &s.Fields[i]
}

// Add takes in an item, unless that makes too many fields.
func (s *Survey) Add(item skitter.FeedItem) error {
	for name, value := range format.Members(item.JSON) {
		f := s.field(name)
		if len(s.Fields) > format.MaxColumns {
			return fmt.Errorf("item %d brings the table past %d columns; choose some with the feed's fields", item.ID, format.MaxColumns)
		}
		f.Type, f.Longest, f.Objects = f.Type.With(Of(value)), max(f.Longest, len(value)), f.Objects || value[0] == '{'
		if value[0] == '[' {
			for element := range format.Elements(value) {
				f.Element = f.Element.With(Of(element))
			}
		}
	}
	return nil
}

// Values returns the JSON value of each field in an item that was added, or nil
// where it has none or null. It reuses the space of values.
func (s *Survey) Values(values [][]byte, item skitter.FeedItem) [][]byte {
	values = append(values[:0], make([][]byte, len(s.Fields))...)
	for name, value := range format.Members(item.JSON) {
		if value[0] != 'n' {
			values[s.index[string(name)]] = value
		}
	}
	return values
}

// SurveyAll returns the survey of items, beginning with the named fields.
func SurveyAll(names []string, items iter.Seq2[skitter.FeedItem, error]) (*Survey, error) {
	s := NewSurvey(names)
	for item, err := range items {
		if err == nil {
			err = s.Add(item)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}
