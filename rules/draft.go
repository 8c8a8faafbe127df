package rules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/yamltree"
)

const formType = "application/x-www-form-urlencoded"

// A draft is a request but for its URL. In a then, its values have gaps for the
// fields of each item.
type draft struct {
	method        string
	headers, form []param
	hasForm       bool
	text          template // a body that is sent as it is
	json          any      // a body as [compiler.literal] gives it, with templates for strings
	gaps          []gap
}

type param struct {
	name  string
	value template
}

func (c *compiler) draft(o object) *draft {
	d := &draft{}
	if method, ok := c.text(o["method"]); ok {
		if d.method = strings.ToUpper(method); !httpguts.ValidHeaderFieldName(method) {
			c.refuse(o["method"], "%q is not a method; give one word, such as POST", method)
		}
	}
	c.addHeaders(d, o["headers"])
	switch key, body := c.oneOf(o, "form", "body"), o["body"]; {
	case key == "":
		return d
	case key == "form":
		d.hasForm = true
		for name, n := range c.formValues(o["form"], c.sealed(percented)) {
			d.form = append(d.form, param{name, c.draftValue(d, n, percented)})
		}
	case body.Kind == yamltree.Scalar:
		if d.text = c.draftValue(d, body, verbatim); len(d.text) > 1 && d.text.gaps(body) != nil {
			c.refuse(body, "a field cannot be escaped inside a body that is text; write the body as a map, which is sent as JSON, or use form")
		}
	default:
		d.json = c.literalOf(body, c.sealed(inJSON), func(n *node) any { return c.draftValue(d, n, inJSON) })
	}
	d.method = cmp.Or(d.method, http.MethodPost)
	return d
}

// draftValue reads a value of d that is about to be escaped by e, and notes its gaps.
func (c *compiler) draftValue(d *draft, n *node, e escaping) template {
	t, _ := c.template(n, c.sealer(e))
	d.gaps = append(d.gaps, t.gaps(n)...)
	return t
}

func (c *compiler) addHeaders(d *draft, n *node) {
	for _, pair := range c.pairs(n, "headers") {
		if !httpguts.ValidHeaderFieldName(pair.Key.Text) {
			c.refuse(pair.Key, "%q is not a header's name", pair.Key.Text)
		}
		value := c.draftValue(d, pair.Value, verbatim)
		if written := strings.TrimSpace(value.text(&skitter.Record{})); !httpguts.ValidHeaderFieldValue(c.secrets.reveal(written)) {
			c.refuse(pair.Value, "a header's value must be one line")
		}
		d.headers = append(d.headers, param{pair.Key.Text, value})
	}
}

// formValues yields a name for each value in its list, and nil for no value.
func (c *compiler) formValues(n *node, text func(*node) (string, bool)) iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for _, pair := range c.pairs(n, "form") {
			name, _ := text(pair.Key)
			if pair.Value.Kind == yamltree.Null && pair.Value.Cut != "" {
				c.refuse(pair.Value, "YAML reads this value as a comment, since it begins with #; put quotes around it")
			} else if pair.Value.Kind == yamltree.Null && !yield(name, nil) {
				return
			}
			for _, member := range members(pair.Value) {
				if !yield(name, member) {
					return
				}
			}
		}
	}
}

// fill returns the request to the absolute URL, with the item's fields in its gaps.
func (d *draft) fill(url string, item *skitter.Record) (request, error) {
	r := request{URL: url, Method: d.method}
	for _, h := range d.headers {
		value := strings.TrimSpace(h.value.text(item))
		if !httpguts.ValidHeaderFieldValue(value) {
			return r, fmt.Errorf("its header %s would not be one line of text", h.name)
		}
		r.addHeader(h.name, value)
	}
	contentType := ""
	switch {
	case d.hasForm && d.method == http.MethodGet:
		r.URL = withQuery(url, func(query string) string { return strings.TrimPrefix(query+"&"+fillForm(d.form, item), "&") })
	case d.hasForm:
		r.Body, contentType = []byte(fillForm(d.form, item)), formType
	case d.json != nil:
		r.Body, contentType = encodeJSON(fillJSON(d.json, item)), "application/json"
	case d.text != nil:
		r.Body = []byte(d.text.text(item))
	}
	if contentType != "" && r.Header.Get("Content-Type") == "" {
		r.Header.Del("Content-Type")
		r.addHeader("Content-Type", contentType)
	}
	return r, nil
}

// fillForm keeps the order of the file. A field that is a list repeats its name.
func fillForm(form []param, item *skitter.Record) string {
	var params []string
	for _, p := range form {
		for _, value := range spread(p.value.value(item)) {
			params = append(params, escapeQuery(p.name)+"="+escapeQuery(asText(value)))
		}
	}
	return strings.Join(params, "&")
}

// spread returns the members of a list, or else the value alone.
func spread(value any) []any {
	switch value := value.(type) {
	case []any:
		return value
	case json.RawMessage: // as a list is once a request has carried it
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.UseNumber()
		if list := []any{}; decoder.Decode(&list) == nil {
			return list
		}
	}
	return []any{value}
}

func fillJSON(body any, item *skitter.Record) any {
	switch body := body.(type) {
	case template:
		return body.value(item)
	case []any:
		list := make([]any, len(body))
		for i, member := range body {
			list[i] = fillJSON(member, item)
		}
		return list
	case skitter.Record:
		var object skitter.Record
		for name, member := range body.All() {
			object.Set(name, fillJSON(member, item))
		}
		return object
	}
	return body
}
