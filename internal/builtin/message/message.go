// Package message reads the start messages of a queue, in scrapy-redis's form.
//
// A message is untrusted input: it is only parsed here, and the crawl then filters its request.
package message

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

const maxMessage = 1 << 20

var methodName = regexp.MustCompile(`^[A-Z]+$`)

// Parse reads a URL, or a JSON object whose keys other than url, method and
// meta are a form: the body of a POST, and the query of a GET.
func Parse(message string) (*skitter.Request, error) {
	if len(message) > maxMessage {
		return nil, errors.New("it is over 1 MiB")
	}
	message = strings.TrimSpace(strings.TrimPrefix(message, "\ufeff"))
	fields := map[string]json.RawMessage{}
	r := &skitter.Request{URL: message, DontFilter: true}
	if strings.HasPrefix(message, "{") {
		if err := json.Unmarshal([]byte(message), &fields); err != nil {
			return nil, fmt.Errorf("it is not valid JSON: %w", err)
		}
		if json.Unmarshal(fields["url"], &r.URL) != nil {
			return nil, errors.New(`it needs a "url", as text`)
		}
	}
	var err error
	if r.URL, err = weburl.Parse(r.URL); err != nil || !strings.HasPrefix(r.URL, "http://") && !strings.HasPrefix(r.URL, "https://") {
		return nil, errors.New("it is neither an http or https URL, nor a JSON object with one")
	}
	r.Method, r.Data = cmp.Or(strings.ToUpper(text(fields["method"])), http.MethodGet), fields["meta"]
	if !methodName.MatchString(r.Method) {
		return nil, errors.New(`its "method" is not the name of one`)
	}
	switch form := formOf(fields); {
	case form == "":
	case r.Method == http.MethodGet:
		r.URL = r.URL[:strings.IndexAny(r.URL+"?", "?#")] + "?" + form
	default:
		r.Body, r.Header = []byte(form), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	}
	return r, nil
}

func formOf(fields map[string]json.RawMessage) string {
	form := url.Values{}
	for name, value := range fields {
		if name == "url" || name == "method" || name == "meta" {
			continue
		}
		var values []json.RawMessage
		if json.Unmarshal(value, &values) != nil {
			values = []json.RawMessage{value}
		}
		for _, value := range values {
			form.Add(name, text(value))
		}
	}
	return form.Encode()
}

// text returns a JSON string's value, and any other value as it is written.
func text(value json.RawMessage) (s string) {
	if json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}
