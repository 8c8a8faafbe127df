package skitter

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/internal/extract/form"
	"github.com/skitter/skitter/internal/web/curl"
)

// WithMethod sets [Request.Method].
func WithMethod(method string) Option {
	return func(r *Request) { r.Method = method }
}

// WithForm sends values as a URL-encoded form, by POST unless the request has
// another method. To submit a form that is on a page, see [Response.FormRequest].
func WithForm(values url.Values) Option {
	body := []byte(values.Encode())
	return func(r *Request) { r.setBody(body, form.URLEncodedType) }
}

// WithJSON sends value as JSON, by POST unless the request has another method,
// and asks for JSON in return.
func WithJSON(value any) Option {
	body, err := plainjson.Marshal(value)
	return func(r *Request) {
		r.setBody(body, "application/json")
		r.fillHeader("Accept", "application/json, */*;q=0.1")
		if err != nil {
			r.err = fmt.Errorf("request body must encode as JSON: %w", err)
		}
	}
}

func (r *Request) setBody(body []byte, contentType string) {
	if r.Method == "" {
		r.Method = http.MethodPost
	}
	r.Body = body
	r.fillHeader("Content-Type", contentType)
}

func (r *Request) fillHeader(name, value string) {
	for given := range r.Header {
		if strings.EqualFold(given, name) {
			return
		}
	}
	WithHeader(name, value)(r)
}

// CurlRequest returns the request that a curl command would send, as pasted from
// a browser's "Copy as cURL" for bash or cmd. It runs nothing and reads no file;
// an option that it cannot honour is an error.
func CurlRequest(command string, callback Callback, opts ...Option) (*Request, error) {
	c, err := curl.Parse(command)
	if err != nil {
		return nil, err
	}
	r := &Request{URL: c.URL, Method: c.Method, Header: c.Header, Body: c.Body, Callback: callback}
	r.Proxy = c.Proxy
	if len(c.Cookies) > 0 {
		r.Cookies = map[string]string{}
	}
	for _, cookie := range c.Cookies {
		if _, repeat := r.Cookies[cookie.Name]; !repeat { // the most specific comes first
			r.Cookies[cookie.Name] = cookie.Value
		}
	}
	return r.with(opts), nil
}
