package feed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/skitter/skitter"
)

// markdownFormat names the format in which an item is a document.
const markdownFormat = "md"

// writeDocuments is the [WholeFormat] of one Markdown file, which has the documents one after the other.
func writeDocuments(_ context.Context, w io.Writer, items Items, _ Target) error {
	separator := ""
	for item, err := range items {
		var record skitter.Record
		if err == nil {
			err = record.UnmarshalJSON(item.JSON)
		}
		if err == nil {
			_, err = fmt.Fprintf(w, "%s%s", separator, document(&record))
		}
		if err != nil {
			return err
		}
		separator = "\n"
	}
	return nil
}

var plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// document returns the item's field markdown, under its other fields as YAML front matter.
// Its field text is left out then, being the same words.
func document(item *skitter.Record) []byte {
	value, _ := item.Get("markdown")
	body, hasBody := value.(string)
	out := []byte("---\n")
	for name, value := range item.All() {
		if value == nil || hasBody && (name == "markdown" || name == "text") {
			continue
		}
		key := name
		if !plainKey.MatchString(name) {
			key = yamlValue(name)
		}
		out = fmt.Appendf(out, "%s: %s\n", key, yamlValue(value))
	}
	out = append(out, "---\n"...)
	if hasBody {
		out = fmt.Appendf(out, "\n%s\n", strings.TrimRight(body, "\n"))
	}
	return out
}

// yamlValue writes JSON, which is YAML too once the characters that YAML forbids are escaped.
func yamlValue(value any) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	var out strings.Builder
	for _, r := range strings.TrimSpace(encoded.String()) {
		if unicode.IsControl(r) || r == 0xfeff || r == 0xfffe || r == 0xffff {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
