package feed_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
	"github.com/skitter/skitter/internal/test/testenv"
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
			if err := feedtest.NewJob(first, second).Deliver(feed.Options{Stdout: &stdout}, good, skitter.Feed{URI: "-", Format: format}); err != nil || stdout.String() != want {
				t.Errorf("stdout: %q, %v; want %q", &stdout, err, want)
			}
			path := filepath.Join(t.TempDir(), "new", "items."+format)
			for _, item := range []string{first, second} {
				if err := feedtest.NewJob(item).Deliver(feed.Options{}, good, skitter.Feed{URI: path}); err != nil {
					t.Fatal(err)
				}
			}
			if got, _ := os.ReadFile(path); string(got) != want {
				t.Errorf("appended by two jobs: %q; want %q", got, want)
			}
		})
	}
}

func TestADeepItemIsWrittenWholeInLittleRoom(t *testing.T) {
	const depth = 2000
	item := `{"a":` + strings.Repeat("[", depth) + `{"b":"]}","c":{}},[],null` + strings.Repeat("]", depth) + `,"d":1}`
	for format, want := range map[string]string{
		"json": item,
		"xml": "<item><a>" + strings.Repeat("<value>", depth) + "<b>]}</b><c></c></value><value></value><value>" +
			strings.Repeat("</value>", depth) + "</a><d>1</d></item>",
	} {
		var stdout bytes.Buffer
		err := feedtest.NewJob(item).Deliver(feed.Options{Stdout: &stdout}, good, skitter.Feed{URI: "-", Format: format, Indent: 4})
		if got := strings.Join(strings.Fields(stdout.String()), ""); err != nil || !strings.Contains(got, want) || stdout.Len() > 2*len(want) {
			t.Errorf("%s: %d bytes for %d, %v", format, stdout.Len(), len(want), err)
		}
	}
}

// Python reads what two jobs wrote, the second with a late field.
func TestAnIndependentReaderAgrees(t *testing.T) {
	const reader = `
import csv, gzip, io, json, subprocess, sys
import xml.etree.ElementTree as tree

def read(path: str) -> list[dict[str, str]]:
    data = open(path, "rb").read()
    if path.endswith(".gz"):
        data = gzip.decompress(data)
    if path.endswith(".zst"):
        data = subprocess.check_output(["zstd", "-dc", path])
    if ".jsonl" in path:
        return [json.loads(line, parse_float=str) for line in data.splitlines()]
    if ".json" in path:
        return json.loads(data, parse_float=str)
    if ".xml" in path:
        return [{field.tag: field.text for field in item} for item in tree.fromstring(data)]
    rows = csv.DictReader(io.StringIO(data.decode(), newline=""), strict=True)
    return [{name: cell for name, cell in row.items() if cell} for row in rows]

for path in sys.argv[1:]:
    print(json.dumps(read(path), ensure_ascii=False, separators=(",", ":")))
`
	python := testenv.Python(t)
	testenv.Program(t, "zstd")
	const text = `"a, \"b\"\r\n\t<c> & ]]> \\ é 緑 😀 "`
	args := []string{"-c", reader}
	var feeds []skitter.Feed
	dir := t.TempDir()
	for _, format := range []string{"jsonl", "json", "csv", "xml"} {
		for _, compression := range []string{"", ".gz", ".zst"} {
			path := filepath.Join(dir, "items."+format+compression)
			args, feeds = append(args, path), append(feeds, skitter.Feed{URI: path})
		}
	}
	feedtest.NewJob(`{"text":`+text+`,"price":12345678901234567890.10}`).MustDeliver(t, feeds...)
	feedtest.NewJob(`{"price":-0.50,"late":"x"}`).MustDeliver(t, feeds...)
	want := `[{"text":` + text + `,"price":"12345678901234567890.10"},{"price":"-0.50","late":"x"}]` + "\n"
	if got := output(t, python, args...); got != strings.Repeat(want, len(feeds)) {
		t.Errorf("got\n%swant each to be\n%s", got, want)
	}
}

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ format, item, want string }{
		{"csv", `{"=a":"=1+1","b":"@x","c":"+1 555","d":"-5","e":-5,"f":["=x"],"g":"\t=1"}`, "'=a,b,c,d,e,f,g\r\n'=1+1,'@x,'+1 555,-5,-5,'=x,'\t=1\r\n"},
		{"csv", `{"a":null}`, "a\r\n\"\"\r\n"},
		{"csv", `{"a":{"b":1},"c":[[1]]}`, "a,c\r\n\"{\"\"b\"\":1}\",[[1]]\r\n"},
		{"xml", `{"a b":"</item>","1":"\u0000","":1}`, "<a_x0020_b>&lt;/item&gt;</a_x0020_b><_x0031_>_x0000_</_x0031_><_>1</_>"},
	} {
		var stdout bytes.Buffer
		err := feedtest.NewJob(c.item).Deliver(feed.Options{Stdout: &stdout}, good, skitter.Feed{URI: "-", Format: c.format})
		if err != nil || !strings.Contains(stdout.String(), c.want) {
			t.Errorf("%s as %s: %q, %v; want %q", c.item, c.format, &stdout, err, c.want)
		}
	}
}

// names is a user's format.
type names struct{}

func (names) Header() []byte { return []byte("(") }
func (names) Footer() []byte { return []byte(")") }

func (names) AppendItem(dst []byte, item skitter.FeedItem, first bool) ([]byte, error) {
	if !first {
		dst = append(dst, ' ')
	}
	if item.Type == "bad" {
		panic("no such type")
	}
	return append(dst, item.Type...), nil
}

func TestAUsersFormat(t *testing.T) {
	f := skitter.Feed{URI: filepath.Join(t.TempDir(), "types.txt"), Encoder: names{}}
	feedtest.NewJob(`{}`).MustDeliver(t, f)
	job := feedtest.NewJob()
	job.Add("book", `{}`)
	job.MustDeliver(t, f)
	job.Add("bad", `{}`)
	if err := job.Deliver(feed.Options{}, good, f); err == nil || !strings.Contains(err.Error(), "no such type") {
		t.Errorf("a panic gave %v", err)
	}
	wantFile(t, f.URI, "(item book)")
}
