package rules

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/extract/field"
)

const formType = "application/x-www-form-urlencoded"

// A draft is a request but for its URL. Its values may have gaps.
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

// fill returns the request to the absolute URL, with its gaps filled.
func (d *draft) fill(url string, values gapValues) (request, error) {
	r := request{URL: url, Method: d.method}
	for _, h := range d.headers {
		value := strings.TrimSpace(h.value.text(values))
		if !httpguts.ValidHeaderFieldValue(value) {
			return r, fmt.Errorf("its header %s would not be one line of text", h.name)
		}
		r.addHeader(h.name, value)
	}
	contentType := ""
	switch {
	case d.hasForm && d.method == http.MethodGet:
		r.URL = withQuery(url, func(query string) string { return strings.TrimPrefix(query+"&"+fillForm(d.form, values), "&") })
	case d.hasForm:
		r.Body, contentType = []byte(fillForm(d.form, values)), formType
	case d.json != nil:
		r.Body, contentType = field.JSON(fillJSON(d.json, values)), "application/json"
	case d.text != nil:
		r.Body = []byte(d.text.text(values))
	}
	if contentType != "" && r.Header.Get("Content-Type") == "" {
		r.Header.Del("Content-Type")
		r.addHeader("Content-Type", contentType)
	}
	return r, nil
}

// fillForm keeps the order of the file. A field that is a list repeats its name.
func fillForm(form []param, values gapValues) string {
	var params []string
	for _, p := range form {
		for _, value := range spread(p.value.value(values)) {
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
		if list := []any{}; plainjson.Decode(value, &list) == nil {
			return list
		}
	}
	return []any{value}
}

func fillJSON(body any, values gapValues) any {
	switch body := body.(type) {
	case template:
		return body.value(values)
	case []any:
		list := make([]any, len(body))
		for i, member := range body {
			list[i] = fillJSON(member, values)
		}
		return list
	case skitter.Record:
		var object skitter.Record
		for name, member := range body.All() {
			object.Set(name, fillJSON(member, values))
		}
		return object
	}
	return body
}
