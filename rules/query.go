package rules

import (
	"cmp"
	"errors"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// A query is the steps of each, where, expect, follow, then or next.
type query struct {
	*field.Chain
	at *node // of its first step
}

// text returns the query as the file has it. It names every step, since any may be
// the one that finds nothing.
func (q *query) text() string {
	if len(q.Steps) == 1 {
		return cmp.Or(q.at.Text, q.Source().Text)
	}
	var steps []string
	for i := range q.Steps {
		steps = append(steps, q.Steps[i].Rule())
	}
	return strings.Join(steps, ", then ")
}

// lone returns the compiled query if that is all there is and it has this key, or nil.
func (q *query) lone(key string) *selector.Query {
	if q == nil || len(q.Steps) > 1 || q.Source().Key != key {
		return nil
	}
	return q.Source().Query
}

// explain says which rule met err.
func (q *query) explain(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(q.at.Place.String() + ": " + err.Error())
}

// isIn reports whether q finds something in a page of any format.
func (q *query) isIn(resp *skitter.Response) bool {
	holds, _ := newDocument(resp, "").whole().holds(q) // a page that it cannot read has nothing
	return holds
}

// A fieldRule is one of the fields of a page, of a then or of a link's data.
type fieldRule struct {
	*field.Field
	at *node
}

// asText returns a field's value as it stands in a URL, a header or a form.
func asText(value any) string { return field.Data(value).Text() }
