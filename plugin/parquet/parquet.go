// Package parquet adds Apache Parquet as a format of feeds. Import it for its
// effect:
//
//	import _ "github.com/skitter/skitter/plugin/parquet"
//
// It writes only to the writer that package feed gives it. The items are read twice, first
// to find types that hold every value.
package parquet

import (
	"context"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/column"
	"github.com/skitter/skitter/internal/feed/format"
)

func init() { feed.RegisterFormat("parquet", write) }

// A row group is held in memory, and ends after this many bytes of items as JSON.
const groupBytes = 32 << 20

func write(_ context.Context, w io.Writer, items feed.Items, t feed.Target) error {
	survey, err := column.SurveyAll(t.Fields, items)
	if err != nil {
		return err
	}
	if len(survey.Fields) == 0 {
		survey = column.NewSurvey([]string{"_empty"}) // readers refuse a file without columns
	}
	root := orderedGroup{Group: parquet.Group{}}
	columns := make([]leaf, len(survey.Fields))
	for i, field := range survey.Fields {
		columns[i] = leafOf(field)
		root.Group[field.Name], root.names = columns[i].optional(), append(root.names, field.Name)
	}
	pageBytes := min(max(groupBytes/4/len(columns), 1<<10), 256<<10)
	out := parquet.NewWriter(w, parquet.NewSchema("item", root), parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(pageBytes),
		// Every reader has version 1 pages and PLAIN. The library's default for text,
		// DELTA_LENGTH_BYTE_ARRAY, is refused by older Spark and Iceberg.
		parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain))
	var values [][]byte
	rows, size := make([]parquet.Row, 1), 0
	for item, err := range items {
		if err != nil {
			return err
		}
		rows[0], values = rows[0][:0], survey.Values(values, item)
		for i, value := range values {
			rows[0] = columns[i].append(rows[0], i, value)
		}
		_, err := out.WriteRows(rows)
		size += len(item.JSON)
		if err == nil && size >= groupBytes {
			size, err = 0, out.Flush()
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// An orderedGroup keeps its fields in order, where a Group sorts them.
type orderedGroup struct {
	parquet.Group
	names []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := make([]parquet.Field, len(g.names))
	for i, name := range g.names {
		fields[i] = parquet.Group{name: g.Group[name]}.Fields()[0]
	}
	return fields
}

// A leaf is a field's one column: of its values, or of the members of its lists.
type leaf struct {
	node    parquet.Node
	convert func(json []byte) parquet.Value
	list    bool
}

func leafOf(field column.Field) leaf {
	if field.Type.Kind != column.JSON || field.Objects {
		return leafFor(field.Type)
	}
	l := leafFor(field.Element)
	l.list = true
	return l
}

func (l leaf) optional() parquet.Node {
	if l.list {
		return parquet.Optional(parquet.List(parquet.Optional(l.node)))
	}
	return parquet.Optional(l.node)
}

// The definition levels of a list's column.
const (
	noList = iota
	emptyList
	nullMember
	member
)

func (l leaf) append(row parquet.Row, index int, value []byte) parquet.Row {
	switch {
	case value == nil:
		return append(row, parquet.NullValue().Level(0, noList, index))
	case !l.list:
		return append(row, l.convert(value).Level(0, 1, index))
	case len(value) == len("[]"):
		return append(row, parquet.NullValue().Level(0, emptyList, index))
	}
	repetition := 0
	for element := range format.Elements(value) {
		if element[0] == 'n' {
			row = append(row, parquet.NullValue().Level(repetition, nullMember, index))
		} else {
			row = append(row, l.convert(element).Level(repetition, member, index))
		}
		repetition = 1
	}
	return row
}
