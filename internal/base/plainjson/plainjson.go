// Package plainjson is [encoding/json] with the two defaults changed that alter scraped
// data: <, > and & are not escaped, and numbers keep their digits.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder returns an encoder that does not escape HTML's special characters.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Marshal returns value as one line of JSON, without a line break.
func Marshal(value any) ([]byte, error) { return Append(nil, value) }

// Append appends what [Marshal] returns to dst.
func Append(dst []byte, value any) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	if err := NewEncoder(buffer).Encode(value); err != nil {
		return dst, err
	}
	return buffer.Bytes()[:buffer.Len()-1], nil
}

// Decode reads the first value of data. A number that goes into an interface becomes a
// [json.Number].
func Decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
