package rules_test

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	_ "github.com/skitter/skitter/plugin/xlsx"
	"github.com/skitter/skitter/rules"
)

// echo answers each page with its own target.
func echo(t *testing.T) *site {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"asked": %q}`, r.RequestURI+r.Header.Get("X-Shop"))
	})
}

// crawlWith runs a rule file from a folder that has another file too.
func (s *site) crawlWith(t *testing.T, text, name, content string, opts ...crawl.Option) outcome {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"test.yaml": text, name: content} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(content, "BASE", s.URL)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := validate(text); err != nil {
		t.Errorf("the schema refuses the file: %v", err)
	}
	file, err := rules.Load(filepath.Join(dir, "test.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return s.run(t, file, opts...)
}

func eachRow(request string) string {
	return `{name: x, start_urls: [` + request + `], pages: {p: {fields: {asked: {json: $.asked}}}}}`
}

func TestForEachReadsEachKindOfFile(t *testing.T) {
	book := excelize.NewFile()
	for cell, text := range map[string]string{"A1": "Keywords for May", "A3": "Key Word", "B3": "Note", "A4": "oak", "A6": "a&b/c"} {
		_ = book.SetCellStr("Sheet1", cell, text)
	}
	workbook, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, column, content string }{
		{"a.csv", "keyword", "keyword\noak\na&b/c\noak\n"},
		{"typed.csv", "keyword", "\uFEFFMy list\r\n\r\nKey Word;note\r\n oak ;x\r\n;\r\na&b/c;y\r\n"},
		{"table.txt", "keyword", "keyword\tn\noak\t1\na&b/c\t2"},
		{"a.txt", "value", "oak\r\n\r\n  a&b/c"},
		{"a.jsonl", "keyword", `{"keyword": "oak"}` + "\n" + `{"n": 1, "Keyword": "a&b/c"}`},
		{"a.xlsx", "keyword", workbook.String()},
	} {
		t.Run(c.name, func(t *testing.T) {
			echo(t).crawlWith(t, eachRow(fmt.Sprintf(`{url: "BASE/${data.%s}?q=${data.%[1]s}", for_each: %s}`, c.column, c.name)), c.name, c.content).
				wantItems(t, `{"asked":"/oak?q=oak"}`, `{"asked":"/a&b%2Fc?q=a%26b%2Fc"}`)
		})
	}
}

func TestForEachOfAList(t *testing.T) {
	s := echo(t)
	s.crawl(t, eachRow(`{url: "BASE/${data.value}", for_each: [a, 02]},
		{url: BASE/p, body: {n: "${data.n}"}, for_each: [{n: 1}, {n: [x]}]},
		{url: BASE/h, headers: {X-Shop: "${data.value}"}, for_each: [1, 2, 1]}`)).
		wantItems(t, `{"asked":"/a"}`, `{"asked":"/02"}`, `{"asked":"/p"}`, `{"asked":"/p"}`, `{"asked":"/h1"}`, `{"asked":"/h2"}`)
	wantParts(t, strings.Join(s.requests(), "\n"), `POST /p {"n":1}`, `POST /p {"n":["x"]}`)
}

func TestForEachOfAnExpression(t *testing.T) {
	echo(t).crawl(t, `
name: x
args: {words: "a,b"}
start_urls:
  - {url: "BASE/${data.m}", for_each: {expr: "[{'m': m} for m in range(1, 3)]"}}
  - {url: "BASE/${data.value}", for_each: {expr: "args.words.split(',')"}}
pages:
  p: {fields: {asked: {json: $.asked}, row: {expr: "data.m or data.value"}}}
`).wantItems(t, `{"asked":"/1","row":1}`, `{"asked":"/2","row":2}`, `{"asked":"/a","row":"a"}`, `{"asked":"/b","row":"b"}`)
}

// Two products share one page of a competitor's, and each must get its item.
func TestRowsWithTheSameRequestAreBothCrawled(t *testing.T) {
	serve(t, pages{"/l": `<a href=/l2 class=next></a>`, "/l2": `<a href=/l class=next></a><a href=/p class=p></a>`, "/p": `<b>x`, "/q/a": "<i>1", "/q/b": "<i>2"}.ServeHTTP).crawlWith(t, `
name: x
start_urls: {url: "${data.url}", for_each: rows.csv}
pages:
  list: {follow: [a.next, {css: a.p, to: one}]}
  one: {fields: {b: b}, then: {url: "/q/${data.sku}", to: two}}
  two: {fields: {i: i}}
`, "rows.csv", "sku,url\na,BASE/l\nb,BASE/l\na,BASE/l\n").wantItems(t, `{"b":"x","i":"1"}`, `{"b":"x","i":"2"}`)
}

func TestRowsStayOnTheirOwnDomain(t *testing.T) {
	other := serve(t, pages{"/": "<h1>other"}.ServeHTTP)
	s := serve(t, pages{"/": `<h1>own</h1><a href="` + strings.Replace(other.URL, "127.0.0.1", "localhost", 1) + `/"></a><a href=/2></a>`, "/2": "<h1>two"}.ServeHTTP)
	s.crawlWith(t, `{name: x, start_urls: {url: "${data.value}", for_each: urls.txt}, pages: {p: {follow: a, fields: {n: h1}}}}`, "urls.txt", "BASE/\n").
		wantItems(t, `{"n":"own"}`, `{"n":"two"}`)
	wantLines(t, "requests to the other site", other.requests())
}

func TestABadRowIsNamedAndStopsNoOther(t *testing.T) {
	got := echo(t).crawlWith(t, eachRow(`{url: "BASE/${data.id}?c=${data.city}", for_each: a.csv}`), "a.csv", "id,city\n1,Ely\n,York\n2,a,b\n3,\n", crawl.Set("MAX_FAILED_SHARE", 1))
	got.wantItems(t, `{"asked":"/1?c=Ely"}`, `{"asked":"/3?c="}`)
	wantParts(t, got.log, "a.csv, line 3: it has no id", "a.csv, line 4: a cell lies outside")
}

func TestForEachRefusesBeforeTheFirstRequest(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"other.csv", "", "a.csv: "},
		{"a.csv", "keywrd,n\noak,1\n", `did you mean "keywrd"`},
		{"a.csv", "oak\n", "has no rows"},
		{"a.csv", "keyword\ncaf\xe9\n", "line 2 is not UTF-8"},
	} {
		s := echo(t)
		s.crawlWith(t, eachRow(`"BASE/first", {url: "BASE/${data.keyword}", for_each: a.csv}`), c.name, c.content).wantFailure(t, crawl.ErrUsage, "test.yaml:1:", c.want)
		wantLines(t, "requests", s.requests())
	}
}

func TestForEachResumesWithEachRowOnce(t *testing.T) {
	var list, want []string
	for i := range 30 {
		list, want = append(list, fmt.Sprintf("{n: %d, other: %d}", i/2, i)), append(want, fmt.Sprintf(`{"asked":"/%d"}`, i/2))
	}
	s, text := echo(t), eachRow(`{url: "BASE/${data.n}", for_each: [`+strings.Join(list, ", ")+`]}`)
	job := crawl.Set("JOBDIR", t.TempDir())
	first := s.crawl(t, text, job, crawl.Set("CLOSESPIDER_PAGECOUNT", 5), crawl.Set("CONCURRENT_REQUESTS", 1))
	rest := s.crawl(t, text, job)
	if len(first.items) == 0 || len(rest.items) == 0 {
		t.Fatalf("the runs gave %d and %d items", len(first.items), len(rest.items))
	}
	wantLines(t, "items", slices.Sorted(slices.Values(append(first.items, rest.items...))), want...)
}

func TestAFileMayNameItsOwnTable(t *testing.T) {
	const file = `{name: x, args: {path: {required: true}}, table: rows.txt, start_urls: "BASE/${path}", pages: {p: {fields: {asked: {json: $.asked}}}}}`
	echo(t).crawlWith(t, file, "rows.txt", "Source\tPath\nEly\ta\nYork\tb\n").wantItems(t, `{"asked":"/a","source":"Ely"}`, `{"asked":"/b","source":"York"}`)
	echo(t).crawlWith(t, file, "other.txt", "").wantFailure(t, crawl.ErrUsage, "test.yaml:1:", "rows.txt")
}

// BenchmarkForEach makes a request of each row, and downloads none. For a large file, give
// -benchtime 10000000x.
func BenchmarkForEach(b *testing.B) {
	for name, header := range map[string]string{"all cells in the URL": "keyword,n", "a cell for the item": "keyword,note"} {
		b.Run(name, func(b *testing.B) {
			dir := b.TempDir()
			out, err := os.Create(filepath.Join(dir, "rows.csv"))
			if err != nil {
				b.Fatal(err)
			}
			rows := bufio.NewWriter(out)
			fmt.Fprintln(rows, header)
			for i := range b.N {
				fmt.Fprintf(rows, "oak table %d,%d\n", i, i%100)
			}
			url := "https://shop.test/?q=${data.keyword}"
			if strings.HasSuffix(header, ",n") {
				url += "&n=${data.n}"
			}
			file, err := rules.Parse(filepath.Join(dir, "test.yaml"), []byte(eachRow(`{url: "`+url+`", for_each: rows.csv}`)))
			if err := errors.Join(err, rows.Flush(), out.Close()); err != nil {
				b.Fatal(err)
			}
			spider, sent := file.Spider(), 0
			b.ResetTimer()
			err = skitter.Bind(spider).Start(b.Context(), nil, spider.Start, func(*skitter.Request) error {
				sent++
				return nil
			})
			if err != nil || sent != b.N {
				b.Fatalf("%d requests for %d rows: %v", sent, b.N, err)
			}
		})
	}
}
