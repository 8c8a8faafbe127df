package selector

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/skitter/skitter/selector/internal/query"
)

// CSS returns the matches of q at or below the nodes of s, in document order
// without repeats. A string in s, such as HTML inside JSON, is first parsed as HTML.
func (s Selection) CSS(q string, opts ...Option) Selection { return s.run(languageCSS, q, opts) }

// XPath evaluates q from the nodes of s. Nodes come in document order without
// repeats; a string, number or boolean comes once for each node of s. A string
// in s is first parsed as HTML.
func (s Selection) XPath(q string, opts ...Option) Selection { return s.run(languageXPath, q, opts) }

// Re returns every match of pattern in each of [Selection.Texts], or what its
// first group captured if it has groups.
func (s Selection) Re(pattern string, opts ...Option) Selection {
	return s.run(languageRe, pattern, opts)
}

// JSON returns what the JSONPath selects when "$" is each value of s in turn.
// A node or a plain string is first parsed as JSON, and is an error if it is not.
func (s Selection) JSON(path string, opts ...Option) Selection {
	return s.run(languageJSON, path, opts)
}

func (s Selection) run(in language, source string, opts []Option) Selection {
	q, err := compiled.get(in, source)
	if err != nil && s.err == nil {
		return s.fail(new(s.options.with(opts)), err)
	}
	return s.Select(q, opts...)
}

// Select runs a compiled query, as CSS, XPath, Re or JSON would.
func (s Selection) Select(q *Query, opts ...Option) Selection {
	if s.err != nil {
		return s
	}
	o := s.options.with(opts)
	var err error
	switch {
	case o.err != nil:
		return s.fail(&o, o.err)
	case q == nil || q.language == 0:
		return s.fail(&o, errors.New("the query was not compiled; check the error from its Compile function"))
	case q.pattern != nil:
		s.items = q.searchTexts(s.items, o.env.FirstOnly)
	case q.path != nil:
		s.items, err = q.searchJSON(s.items, o.env.FirstOnly)
	default:
		s.items, err = q.searchMarkup(s.items, &o)
	}
	if err != nil {
		return s.fail(&o, q.explain(err))
	}
	return s.matched(&o)
}

// matched applies the options that act on a query's result.
func (s Selection) matched(o *options) Selection {
	if len(s.items) == 0 && o.onNoMatch != nil {
		o.onNoMatch()
	}
	if o.env.FirstOnly {
		return s.First()
	}
	return s
}

func (s Selection) fail(o *options, err error) Selection {
	if o.onError != nil {
		o.onError(err)
	}
	return Selection{options: s.options, err: err}
}

func (q *Query) searchTexts(items []item, firstOnly bool) []item {
	var found []query.Value
	limit, group := -1, min(q.pattern.NumSubexp(), 1)
	if firstOnly {
		limit = 1
	}
	for _, it := range items {
		for _, match := range q.pattern.FindAllStringSubmatch(it.text(), limit) {
			found = append(found, query.StringValue(match[group]))
		}
		if len(found) == limit {
			break
		}
	}
	return valueItems(found)
}

func (q *Query) searchJSON(items []item, firstOnly bool) (found []item, err error) {
	for _, it := range items {
		if it.json == nil {
			read := parser(jsonItem)
			if it.markup != nil {
				read = embeddedJSONItem
			}
			if it, err = read.limited(it.value(), false); err != nil {
				return nil, err
			}
		}
		values, err := q.path.Select(it.json, int32(it.node))
		if err != nil {
			return nil, err
		}
		found = slices.Grow(found, len(values))
		for _, v := range values {
			found = append(found, item{it.source, query.Node(v)})
		}
		if firstOnly && len(found) > 0 {
			break
		}
	}
	return found, nil
}

func (q *Query) searchMarkup(items []item, o *options) (found []item, err error) {
	for len(items) > 0 && (len(found) == 0 || !o.env.FirstOnly) {
		count := 1 // of the items that one document shares
		for items[0].markup != nil && count < len(items) && items[count].source == items[0].source {
			count++
		}
		contexts := items[:count]
		items = items[count:]
		switch kind := contexts[0].kind(); {
		case kind == KindNull:
			continue
		case kind == KindString:
			root, err := parser(htmlItem).limited(contexts[0].value(), o.scripting)
			if err != nil {
				return nil, err
			}
			contexts = []item{root}
		case contexts[0].markup == nil:
			return nil, fmt.Errorf("CSS and XPath need HTML or XML, but the %v is neither; for JSON use a JSONPath", kind)
		}
		if q.css != nil || q.xpath.SelectsNodes() {
			found, err = q.appendNodes(found, contexts, o.env)
		} else {
			found, err = q.appendValues(found, contexts, o.env)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

var nodeBuffers = sync.Pool{New: func() any { return new([]query.Node) }}

const maxPooledNodes = 1 << 16

func (q *Query) appendNodes(found, contexts []item, env query.Env) (_ []item, err error) {
	buffer := nodeBuffers.Get().(*[]query.Node)
	from, nodes := contexts[0].source, (*buffer)[:0]
	for _, it := range contexts {
		nodes = append(nodes, it.node)
	}
	// The matches go after the contexts.
	if q.css != nil {
		nodes, err = q.css.Select(nodes, from.markup, nodes, env)
	} else {
		nodes, err = q.xpath.Select(nodes, from.markup, nodes, env)
	}
	found = slices.Grow(found, len(nodes)-len(contexts))
	for _, n := range nodes[len(contexts):] {
		found = append(found, item{from, n})
	}
	*buffer = nodes
	if cap(nodes) <= maxPooledNodes {
		nodeBuffers.Put(buffer)
	}
	return found, err
}

func (q *Query) appendValues(found, contexts []item, env query.Env) (_ []item, err error) {
	if env.FirstOnly {
		contexts = contexts[:1]
	}
	values := make([]query.Value, len(contexts))
	for i, it := range contexts {
		if values[i], err = q.xpath.Evaluate(it.markup, it.node, env); err != nil {
			return nil, err
		}
	}
	return append(found, valueItems(values)...), nil
}
