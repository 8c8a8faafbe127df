package feed_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
	"github.com/skitter/skitter/settings"
)

// configured delivers a job to the feeds of FEEDS, given as JSON.
func configured(job *feedtest.Job, opts feed.Options) error {
	feeds, err := feed.FromSettings(opts.Settings)
	if err != nil {
		return err
	}
	return job.Deliver(opts, good, feeds...)
}

func TestOptions(t *testing.T) {
	const book, author = `{"a":"é","b":["=x",2]}`, `{"c":3}`
	const all = book + "\n" + author + "\n"
	for _, c := range []struct {
		feeds    string
		settings []any
		want     string
	}{
		{feeds: `{"o.jl":null,"p.ndjson":{}}`, want: "o.jl=" + all + " p.ndjson=" + all},
		{feeds: `{"o.txt":{"format":"jsonlines"}}`, want: "o.txt=" + all},
		{feeds: `{"o.csv":{"fields":["c",{"a":"A"}]}}`, want: "o.csv=c,A\r\n,é\r\n3,\r\n"},
		{feeds: `{"o.csv":{"fields":"c, a"}}`, want: "o.csv=c,a\r\n,é\r\n3,\r\n"},
		{feeds: `{"o.jl":{"fields":[{"a":"A"},{"c":null}]}}`, want: "o.jl={\"A\":\"é\"}\n{\"c\":3}\n"},
		{feeds: `{"o.csv":{},"p.csv":{"fields":["a"]}}`, settings: []any{"FEED_EXPORT_FIELDS", "c"}, want: "o.csv=c\r\n\"\"\r\n3\r\n p.csv=a\r\né\r\n\"\"\r\n"},
		{feeds: `{"o.jl":{"id_field":"id","item_types":["author"]}}`, want: "o.jl={\"id\":\"J:1:4\",\"c\":3}\n"},
		{feeds: `{"o.csv":{"id_field":"id","fields":["c"],"item_classes":["author"]}}`, want: "o.csv=id,c\r\nJ:1:4,3\r\n"},

		{feeds: `{"o.csv":{"fields":["a"],"item_types":["book"],"encoding":"latin-1"}}`, want: "o.csv=a\r\n\xe9\r\n"},
		{feeds: `{"o.csv":{"fields":["a"],"item_types":["book"]}}`, settings: []any{"FEED_EXPORT_ENCODING", "utf-8-sig"}, want: "o.csv=\ufeffa\r\né\r\n"},
		{feeds: `{"o.csv":{"item_types":["author"],"encoding":"utf-16"}}`, want: "o.csv=\xff\xfec\x00\r\x00\n\x003\x00\r\x00\n\x00"},
		{feeds: `{"o.jl":{"fields":["a"],"encoding":"ascii"}}`, want: "o.jl={\"a\":\"\\u00e9\"}\n{}\n"},
		{feeds: `{"o.json":{"item_types":["author"],"indent":1}}`, want: "o.json=[\n {\n  \"c\": 3\n }\n]\n"},
		{feeds: `{"o.json":{"item_types":["author"],"indent":0}}`, settings: []any{"FEED_EXPORT_INDENT", 4}, want: "o.json=[\n{\"c\":3}\n]\n"},
		{feeds: `{"o.jl.gz":{"compression":"none"}}`, want: "o.jl.gz=" + all},

		{
			feeds: `{"o.csv":{"item_export_kwargs":{"delimiter":";","join_multivalued":"|","include_headers_line":false,"raw_values":true}}}`,
			want:  "o.csv=é;=x|2;\r\n;;3\r\n",
		},
		{
			feeds: `{"o.xml":{"fields":["a"],"item_types":["book"],"indent":1,"encoding":"ascii","item_export_kwargs":{"root_element":"shelf","item_element":"book"}}}`,
			want:  "o.xml=<?xml version=\"1.0\" encoding=\"US-ASCII\"?>\n<shelf>\n <book>\n  <a>&#233;</a>\n </book>\n</shelf>\n",
		},

		{feeds: `{"%(batch_id)03d.jl":{"batch_item_count":1}}`, want: "001.jl=" + book + "\n 002.jl=" + author + "\n"},
		{feeds: `{"%(batch_id)d.csv":{"fields":["c"]},"o.jl":{"batch_item_count":0}}`, settings: []any{"FEED_EXPORT_BATCH_ITEM_COUNT", 2}, want: "1.csv=c\r\n\"\"\r\n3\r\n o.jl=" + all},
		{feeds: `{"%(name)s/%(run)02d-%(job)s-%(time)s-100%%.jl":{}}`, want: "shop/01-J-2026-01-02T15-04-05+00-00-100%.jl=" + all},
		{feeds: `{"%(own)s/%(argument)s.jl":{"uri_params":{"own":"x/y"}}}`, want: "x/y/.._.._z.jl=" + all},

		{feeds: `{"o.json":{"item_types":["none"]},"p.csv":{"item_types":["none"],"fields":["a"]}}`, want: "o.json=[\n]\n p.csv=a\r\n"},
		{feeds: `{"o.json":{"item_types":["none"],"store_empty":false},"p.xlsx":{"item_types":["none"],"store_empty":false}}`},
		{feeds: `{"o.json":{"item_types":["none"]}}`, settings: []any{"FEED_STORE_EMPTY", false}},
	} {
		t.Run("", func(t *testing.T) {
			t.Chdir(t.TempDir())
			job := feedtest.NewJob()
			job.Run.Job, job.Run.Args = "J", map[string]string{"argument": "../../z"}
			job.Add("book", book)
			job.Add("author", author)
			err := configured(job, feedtest.With(t, append(c.settings, "FEEDS", c.feeds)...))
			if got := listing(t, "."); err != nil || got != c.want {
				t.Errorf("%s\n got %q, %v\nwant %q", c.feeds, got, err, c.want)
			}
		})
	}
}

func TestBatchTimesDiffer(t *testing.T) {
	t.Chdir(t.TempDir())
	feedtest.NewJob(`{"n":1}`, `{"n":2}`, `{"n":3}`).MustDeliver(t, skitter.Feed{URI: "%(batch_time)s.jl", BatchItemCount: 1})
	got := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{6}\+00-00`).ReplaceAllString(listing(t, "."), "T")
	if want := "T.jl={\"n\":1}\n T.jl={\"n\":2}\n T.jl={\"n\":3}\n"; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestWrongOptionsChangeNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "kept.csv", "a\n1\n")
	for entry, why := range map[string]string{
		`"o.cvs":{}`:                           `did you mean "csv"`,
		`"o":{}`:                               "does not say the format",
		`"":{}`:                                "no name",
		`"out/":{"format":"csv"}`:              "folder",
		`"kept.csv/o.csv":{}`:                  "cannot",
		`"./kept.csv":{}`:                      "named twice",
		`"o.csv.bz2":{}`:                       "gzip",
		`"o.csv":{"feilds":["a"]}`:             "fields",
		`"o.csv":{"fields":{"b":"B","a":"A"}}`: "does not keep their order",
		`"o.csv":{"fields":3}`:                 "must be a list",
		`"o.csv":{"fields":["a",{"b":"a"}]}`:   `two fields named "a"`,
		`"o.csv":{"encoding":"utf-9"}`:         "no encoding",
		`"o.json":{"indent":99}`:               "16 spaces",
		`"o.csv":{"batch_item_count":5}`:       "%(batch_id)d",
		`"%(nme)s.csv":{}`:                     `did you mean "name"`,
		`"%(name).csv":{}`:                     "a parameter is written",
		`"file://host/o.csv":{}`:               "three slashes",
		`"postgress://u:s3cret@127.0.0.1":{}`:  "no scheme",
		`"sqlite:a?table=t#1":{}`:              "its parameters",
		`"sqlite:a?table=t&atomic=true;":{}`:   "its parameters",
		`"http://u:s3cret/x@127.0.0.1:1/":{}`:  "not a valid URL",

		`"http://127.0.0.1:1/s3cret":{"format":"csv"}`:            "leave out the format",
		`"o.csv":{"item_export_kwargs":{"delimiter":";;"}}`:       "one character",
		`"o.xml":{"item_export_kwargs":{"root_element":"a b"}}`:   "cannot name an XML element",
		`"sqlite:a?table=t":{},"sqlite:a?table=t&atomic=true":{}`: "named twice",
	} {
		err := configured(feedtest.NewJob(`{"a":2}`), feedtest.With(t, "FEEDS", `{"kept.csv":{"overwrite":true},`+entry+`}`))
		feedtest.WantRefusal(t, err, why)
		if strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%v shows a secret", err)
		}
		if got := listing(t, "."); got != "kept.csv=a\n1\n" {
			t.Fatalf("%s left %q", entry, got)
		}
	}
}

func TestValuesThatAFileCannotHoldAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	job := feedtest.NewJob(`{"id":"緑"}`)
	if err := job.Deliver(feed.Options{}, good, skitter.Feed{URI: "o.csv", Encoding: "latin-1"}); !strings.Contains(fmt.Sprint(err), "item 2: ISO-8859-1 has no '緑'") {
		t.Errorf("got %v", err)
	}
	feedtest.WantRefusal(t, job.Deliver(feed.Options{}, good, skitter.Feed{URI: "o.jl", IDField: "id"}), "another id_field")
}

func TestMisspeltFieldsAndTypesAreWarnedOf(t *testing.T) {
	t.Chdir(t.TempDir())
	opts, log := logging(feedtest.With(t, "FEEDS", `{"o.csv":{"fields":["a","prize"],"item_types":["item","boko"]}}`))
	if err := configured(feedtest.NewJob(`{"a":1,"price":2}`), opts); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(log.String(), "fields=[prize]") || !strings.Contains(log.String(), "item_types=[boko]") {
		t.Errorf("the log says %s", log)
	}
}

func TestFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"o.csv": "o.csv ", "o.txt:csv": "o.txt csv", "-": "- ", "-:xml": "- xml", "stdout:json": "- json", `C:\o.csv`: `C:\o.csv `,
		"sqlite:shop?table=t": "sqlite:shop?table=t ", "ftp://127.0.0.1:21/o:csv": "ftp://127.0.0.1:21/o csv",
	} {
		if f, err := feed.ParseFlag(flag, false); err != nil || f.URI+" "+f.Format != want {
			t.Errorf("%s: %q %q, %v; want %q", flag, f.URI, f.Format, err, want)
		}
	}
	merged := feed.Merge([]skitter.Feed{{URI: "a.csv", Indent: 2}}, []skitter.Feed{{URI: "a.csv", Overwrite: true}, {URI: "b.csv"}})
	if len(merged) != 2 || !merged[0].Overwrite || merged[0].Indent != 2 {
		t.Errorf("merged into %+v", merged)
	}
}

func TestAFilesMapOfFieldsKeepsItsOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "skitter.yaml", "FEEDS:\n  o.csv:\n    fields: {sku: SKU, name: null, price: Price}\n")
	opts := feedtest.With(t)
	if err := opts.Settings.SetFile("skitter.yaml", settings.Project); err != nil {
		t.Fatal(err)
	}
	if err := configured(feedtest.NewJob(`{"name":"tea","price":2,"sku":"A"}`), opts); err != nil {
		t.Fatal(err)
	}
	if got := read(t, "o.csv"); got != "SKU,name,Price\r\nA,tea,2\r\n" {
		t.Errorf("got %q", got)
	}
}
