package selector

import (
	"github.com/skitter/skitter/selector/internal/jsondoc"
	"github.com/skitter/skitter/selector/internal/query"
	"github.com/skitter/skitter/selector/internal/render"
	"github.com/skitter/skitter/selector/internal/xpath"
)

// item is one match. It is kept to two words, because a list of items is all that most
// queries allocate.
type item struct {
	*source
	node query.Node // in markup; otherwise an index into json or values
}

// source holds what items point into: one of markup, json and values.
type source struct {
	markup    *query.Document
	reader    render.Reader
	scripting bool
	json      *jsondoc.Document
	values    []query.Value
}

func valueItems(values []query.Value) []item {
	from, items := &source{values: values}, make([]item, len(values))
	for i := range items {
		items[i] = item{from, query.Node(i)}
	}
	return items
}

func (it item) raw() string { return it.json.Raw(int32(it.node)) }

func (it item) kind() Kind {
	switch {
	case it.markup != nil && it.node.InTree():
		return nodeKinds[it.markup.Kind(it.node.ID())]
	case it.markup != nil:
		return KindAttribute
	case it.json == nil:
		return valueKinds[it.values[it.node].Type]
	}
	switch it.raw()[0] {
	case '"':
		return KindString
	case 't', 'f':
		return KindBool
	case 'n':
		return KindNull
	case '[':
		return KindArray
	case '{':
		return KindObject
	}
	return KindNumber
}

func (it item) name() string {
	switch {
	case it.markup != nil:
		return it.markup.QualifiedName(it.node)
	case it.json != nil:
		return it.json.Key(int32(it.node))
	}
	return ""
}

// value returns all the characters of it, without markup.
func (it item) value() string {
	switch {
	case it.markup != nil:
		return it.markup.StringValue(it.node)
	case it.json == nil:
		return xpath.String(it.values[it.node])
	}
	switch it.kind() {
	case KindString:
		return jsondoc.Unquote(it.raw())
	case KindArray, KindObject:
		return string(compact(it.raw()))
	}
	return it.raw()
}

func (it item) get() string {
	switch it.kind() {
	case KindDocument, KindElement, KindComment, KindInstruction:
		return render.Markup(it.markup, it.node.ID(), it.scripting)
	}
	return it.value()
}

func (it item) text() string {
	switch it.kind() {
	case KindDocument, KindElement:
		return it.reader.Text(it.markup, it.node.ID())
	case KindNull:
		return ""
	}
	return it.value()
}
