package feed_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
)

func TestFormats(t *testing.T) {
	first, second := `{"a":1.10,"b":"x"}`, `{"b":"y","c":[1,"z"]}`
	for format, want := range map[string]string{
		"jsonl": first + "\n" + second + "\n",
		"json":  "[\n" + first + ",\n" + second + "\n]\n",
		"csv":   "a,b,c\r\n1.10,x,\r\n,y,\"1,z\"\r\n",
		"tsv":   "a\tb\tc\r\n1.10\tx\t\r\n\ty\t1,z\r\n",
		"xml": "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<items>\n<item><a>1.10</a><b>x</b></item>\n" +
			"<item><b>y</b><c><value>1</value><value>z</value></c></item>\n</items>\n",
	} {
		t.Run(format, func(t *testing.T) {
			var stdout bytes.Buffer
			if err := deliver(feedtest.NewJob(first, second), feed.Options{Stdout: &stdout}, good, skitter.Feed{URI: "-", Format: format}); err != nil || stdout.String() != want {
				t.Errorf("stdout: %q, %v; want %q", &stdout, err, want)
			}
			path := filepath.Join(t.TempDir(), "new", "items."+format)
			for _, item := range []string{first, second} {
				if err := deliver(feedtest.NewJob(item), feed.Options{}, good, skitter.Feed{URI: path}); err != nil {
					t.Fatal(err)
				}
			}
			if got, _ := os.ReadFile(path); string(got) != want {
				t.Errorf("appended by two jobs: %q; want %q", got, want)
			}
		})
	}
}
