package job

import (
	"slices"
	"unicode/utf8"

	"github.com/skitter/skitter"
)

// Bytes is stored beside a request's JSON. It has the header fields and cookies
// whose values are not UTF-8, which JSON's strings would change.
type Bytes struct {
	HeaderBytes map[string][][]byte `json:"header_bytes,omitempty"`
	CookieBytes map[string][]byte   `json:"cookie_bytes,omitempty"`
}

// BytesOf returns the zero value for nearly every request.
func BytesOf(r *skitter.Request) Bytes {
	var b Bytes
	for name, values := range r.Header {
		if !slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }) {
			continue
		}
		if b.HeaderBytes == nil {
			b.HeaderBytes = map[string][][]byte{}
		}
		for _, value := range values {
			b.HeaderBytes[name] = append(b.HeaderBytes[name], []byte(value))
		}
	}
	for name, value := range r.Cookies {
		if utf8.ValidString(value) {
			continue
		}
		if b.CookieBytes == nil {
			b.CookieBytes = map[string][]byte{}
		}
		b.CookieBytes[name] = []byte(value)
	}
	return b
}

// Restore completes a request that has been read from JSON.
func (b Bytes) Restore(r *skitter.Request) {
	for name, values := range r.Header {
		if exact := b.HeaderBytes[name]; len(exact) == len(values) {
			for i := range values {
				values[i] = string(exact[i])
			}
		}
	}
	for name := range r.Cookies {
		if exact, ok := b.CookieBytes[name]; ok {
			r.Cookies[name] = string(exact)
		}
	}
}
