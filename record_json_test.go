package skitter_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/skitter/skitter"
)

func FuzzRecordEncodesAsAMapDoes(f *testing.F) {
	for _, text := range []string{"", "a <b> & 灯\x7f", `"`, `\`, "\n", "\xff", "\u2028", "\u2029"} {
		f.Add(text, int64(-7))
	}
	f.Fuzz(func(t *testing.T, text string, n int64) {
		for _, value := range []any{text, n, nil, n > 0, 0.5, []any(nil), []any{}, []any{text, n, nil, []any{text}}} {
			var record skitter.Record
			record.Set(text, value)
			got, err := record.MarshalJSON()
			var want bytes.Buffer
			encoder := json.NewEncoder(&want)
			encoder.SetEscapeHTML(false)
			if encoder.Encode(map[string]any{text: value}) != nil || err != nil || string(got)+"\n" != want.String() {
				t.Errorf("got %s, %v; want %s", got, err, &want)
			}
		}
	})
}
