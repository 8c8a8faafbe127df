package format_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed/format"
)

func newCodec(t testing.TB, name, compression, encoding string) *format.Codec {
	t.Helper()
	codec, err := format.New(skitter.Feed{Format: name, Compression: compression, Encoding: encoding})
	if err != nil {
		t.Fatal(err)
	}
	return codec
}

// grow appends items to a file's body, as a feed does.
func grow(t testing.TB, codec *format.Codec, body []byte, pos *format.Position, objects ...string) []byte {
	t.Helper()
	var items []skitter.FeedItem
	for _, object := range objects {
		items = append(items, skitter.FeedItem{JSON: []byte(object)})
	}
	var err error
	if pos.Columns, err = codec.Columns(*pos, items); err == nil {
		body, err = codec.Append(body, pos, items)
	}
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func TestAnAdoptedFileGoesOnAsItsWriterWould(t *testing.T) {
	const first, second = `{"a":"é, \"x\"","b":[1,2]}`, `{"a":"茶","b":null}`
	for _, name := range format.Names() {
		for _, compression := range []string{"none", "gzip", "zstd"} {
			for _, encoding := range []string{"utf-8", "utf-8-sig", "gbk"} {
				codec := newCodec(t, name, compression, encoding)
				var pos format.Position
				body := grow(t, codec, nil, &pos, first)
				file := slices.Concat(body, codec.Footer())
				want := grow(t, codec, body, &pos, second)

				codec = newCodec(t, name, compression, encoding)
				pos, tail, err := codec.Adopt(bytes.NewReader(file))
				if err != nil {
					t.Fatalf("%s, %s, %s: %v", name, compression, encoding, err)
				}
				if got := grow(t, codec, file[:len(file)-len(tail)], &pos, second); !bytes.Equal(got, want) {
					t.Errorf("%s, %s, %s: got %q; want %q", name, compression, encoding, got, want)
				}
			}
		}
	}
}

func TestAFileThatCannotBeContinuedIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"json", "none", `[{"a":1}`}, {"json", "none", `{"a":1}`}, {"xml", "none", "<items><item>"},
		{"csv", "none", "a\r\n\"open"}, {"jsonl", "gzip", "{}\n"},
	} {
		if _, _, err := newCodec(t, c[0], c[1], "utf-8").Adopt(strings.NewReader(c[2])); err == nil {
			t.Errorf("%q was adopted", c)
		}
	}
}

func TestWidenPadsEveryRow(t *testing.T) {
	codec := newCodec(t, "csv", "none", "utf-8")
	var pos format.Position
	file := grow(t, codec, nil, &pos, `{"a":"two\nlines"}`, `{"a":1}`)
	var wider bytes.Buffer
	if err := codec.Widen(&wider, bytes.NewReader(file), &pos, []string{"a", "b"}); err != nil {
		t.Fatal(err)
	}
	const want = "a,b\r\n\"two\nlines\",\r\n1,\r\n,2\r\n"
	if got := grow(t, codec, wider.Bytes(), &pos, `{"b":2}`); string(got) != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func FuzzMembersAndElementsAgreeWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{}`, `[]`, `{"a":1,"b\"":[{"c":"]\\"}],"":null}`, `[1,"a,b",[[]],{"x":{}}]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		var compact bytes.Buffer
		if json.Compact(&compact, bytes.ToValidUTF8(input, nil)) != nil {
			return
		}
		value := compact.Bytes()
		var got, want string
		switch value[0] {
		case '{':
			members, expected := map[string]json.RawMessage{}, map[string]json.RawMessage{}
			for name, member := range format.Members(value) {
				members[string(name)] = member
			}
			_ = json.Unmarshal(value, &expected) // it is valid
			got, want = fmt.Sprintf("%q", members), fmt.Sprintf("%q", expected)
		case '[':
			var expected []json.RawMessage
			_ = json.Unmarshal(value, &expected)
			got, want = fmt.Sprintf("%q", slices.Collect(format.Elements(value))), fmt.Sprintf("%q", expected)
		}
		if got != want {
			t.Errorf("%s: got %s; want %s", value, got, want)
		}
	})
}
