package skitter

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// An Option sets part of a request. Any func(*Request) will do.
type Option func(*Request)

// To names the callback, for a spider that has a [CallbackMap].
func To(callback string) Option {
	return func(r *Request) { r.CallbackName = callback }
}

// WithData carries value, as JSON, to the callback's [Page.Data].
func WithData(value any) Option {
	data, err := json.Marshal(value)
	return func(r *Request) {
		r.Data = data
		if err != nil {
			r.err = fmt.Errorf("request data must encode as JSON: %w", err)
		}
	}
}

// WithErrback sets [Request.Errback].
func WithErrback(errback Callback) Option {
	return func(r *Request) { r.Errback = errback }
}

// WithHeader sets one header.
func WithHeader(name, value string) Option {
	return func(r *Request) {
		if r.Header == nil {
			r.Header = http.Header{}
		}
		r.Header.Set(name, value)
	}
}

// WithPriority sets [Request.Priority].
func WithPriority(priority int) Option {
	return func(r *Request) { r.Priority = priority }
}

// WithSession sets [Request.Session].
func WithSession(name string) Option {
	return func(r *Request) { r.Session = name }
}

// WithOptions replaces [Request.Options].
func WithOptions(options Options) Option {
	return func(r *Request) { r.Options = options }
}

// DontFilter sets [Request.DontFilter].
func DontFilter() Option {
	return func(r *Request) { r.DontFilter = true }
}
