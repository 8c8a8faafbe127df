package table

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func spelt(rows iter.Seq2[Row, error]) (lines []string) {
	for row, err := range rows {
		if err != nil {
			return append(lines, err.Error())
		}
		lines = append(lines, fmt.Sprintf("%d %q %q", row.Line, row.Columns, row.Cells))
	}
	return lines
}

// Wherever the pieces end, a stream gives what the whole file does.
func TestStreamAgreesWithFile(t *testing.T) {
	csv := "name;note\n" + strings.Repeat("tea;\"two\nlines\"\n緑;x\n\n", 40)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(csv)
	for name, text := range map[string]string{
		"a.csv": csv, "crlf.csv": "\uFEFF" + strings.ReplaceAll(csv, "\n", "\r\n"), "utf16.csv": utf16, "open.csv": csv + "a;\"b\nc",
		"a.txt": strings.Repeat("a, b\n\n c\n", 60) + "last", "a.jsonl": strings.Repeat("{\"a\": 1}\n\n", 60) + "nonsense",
	} {
		o := Options{Plain: name == "a.txt"}
		want := spelt(File(name, []byte(text), o))
		for size := 64; size < 128; size++ {
			if got := spelt(stream(name, strings.NewReader(text), o, size)); !slices.Equal(got, want) || len(got) < 60 {
				t.Fatalf("%s in pieces of %d:\n%q\nwant:\n%q", name, size, got, want)
			}
		}
	}
}

func TestStreamRefusals(t *testing.T) {
	rows := "a,b\n" + strings.Repeat("1,2\n", 40)
	for text, want := range map[string]string{
		rows + "caf\xe9,1\n":                     "is not UTF-8",
		rows + strings.Repeat("x", 200):          "a line may have up to",
		rows + "\"" + strings.Repeat("x\n", 200): "line 42: a quote opens here and never closes",
	} {
		if got := spelt(stream("a.csv", strings.NewReader(text), Options{}, 64)); !strings.Contains(got[len(got)-1], want) {
			t.Errorf("got %q, want %q", got[len(got)-1], want)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add("a,b\n1,\"2\n3\"\n4,5\n6,7\n8,9\r\n")
	f.Fuzz(func(_ *testing.T, text string) { spelt(stream("a", strings.NewReader(text), Options{}, 16)) })
}
