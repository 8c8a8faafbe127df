package table

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func dump(name, text string, o Options) string {
	var rows []string
	for row, err := range File(name, []byte(text), o) {
		if err != nil {
			rows = append(rows, "error: "+err.Error())
			continue
		}
		var cells []string
		for i, cell := range row.Cells {
			cells = append(cells, Key(row.Columns[i])+"="+cell)
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, " / ")
}

func TestOneTableAsPeopleSaveIt(t *testing.T) {
	const (
		clean = "name,start_url,price\n茶,/a,\"1,5\"\ncup,/b,2\n"
		want  = "name=茶 starturl=/a price=1,5 / name=cup starturl=/b price=2"
	)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM":             "\uFEFF" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline": strings.TrimSpace(clean),
		"Markdown":        "```csv\n" + clean + "```\n",
		"semicolons":      "name;start_url;price\n茶;/a;1,5\ncup;/b;2\n",
		"tabs":            "name\tstart_url\tprice\n茶\t/a\t1,5\ncup\t/b\t2\n",
		"sep line":        "sep=|\r\nname|start_url|price\n茶|/a|1,5\ncup|/b|2\n",
		"title":           "Sources, as of May\n\n" + clean,
		"padded title":    "Sources,,\nExported:,today,\n,,\n" + clean,
		"empty rows":      "\n" + strings.ReplaceAll(clean, "\n", "\n,,\n \n"),
		"empty columns":   ",name,start_url,price,,\n,茶,/a,\"1,5\",,\n,cup,/b,2,,\n",
		"other spelling":  strings.Replace(clean, "name,start_url,price", " NAME , Start URL, \"Price\"", 1),
		"JSON Lines":      "\uFEFF" + `{"name":"茶","startUrl":"/a","price":"1,5"}` + "\r\n\r\n" + `{"name":"cup","start_url":"/b","price":2}`,
	} {
		if got := dump("t.csv", text, Options{}); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestOddTables(t *testing.T) {
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"", Options{}, ""},
		{"a,b\n", Options{}, ""},
		{"a,b\n\"x\r\n\"\"y\"\"\",5\" disk\n\"Best\" buy", Options{}, "a=x\n\"y\" b=5\" disk / a=\"Best\" buy b="},
		{"a,b,c\n1,,\n2,,\n3,,\n", Options{}, "a=1 b= c= / a=2 b= c= / a=3 b= c="},
		{",a\n0,x\n", Options{}, "column1=0 a=x"},
		{"url\n/a?x=1,2\n/b\n", Options{}, "url=/a?x=1,2 / url=/b"},
		{"url\n/a\n/b?x=1,2\n/c?x=1,2\n", Options{Expect: []string{"url"}}, "url=/a / url=/b?x=1,2 / url=/c?x=1,2"},
		{"Sources\nURL\n/a\n", Options{Expect: []string{"url"}}, "url=/a"},
		{"'1:2':3\n", Options{Delimiter: ':', Quote: '\'', Columns: []string{"a", "b"}}, "a=1:2 b=3"},
		{"a,b,,\n1,2,,\n3,4,,check\n", Options{}, "a=1 b=2 / a=3 b=4 column3= column4=check"},
		{"a,b\n1,2,3\n4,5\n", Options{}, "error: line 2: a cell lies outside the header's 2 columns"},
		{"a,b\n1,2,3\n4,5,6\n7,8,9\n", Options{}, "error: line 2: a cell lies outside the header's 2 columns"},
		{"a,b\n1,\"x\ny\"\n2,\"3\n4,5\n", Options{}, "a=1 b=x\ny / error: line 4: a quote opens here and never closes"},
		{"a,b\n\xb2\xe8,1\n", Options{}, "error: line 2 is not UTF-8"},
		{"a\x00,\x00", Options{}, "error: line 1 has a NUL"},
		{"{\"a\":1}\r{\"a\":2}", Options{}, "a=1 / a=2"},
		{"PK\x03\x04", Options{}, "error: this is a workbook"},
		{"{\"a\":null}\n[1]\n", Options{}, "a= / error: line 2: each line must hold one JSON object"},
		{strings.Repeat("a,", MaxColumns+1), Options{}, "error: line 1: a row has over"},
	} {
		got := dump("t.csv", c.text, c.options)
		if got != c.want && (!strings.Contains(c.want, "error") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%.60q:\ngot  %.200s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestChooseSheet(t *testing.T) {
	for book, want := range map[string]int{
		"url,each;/a,li|source,url,each;x,/b,p":         0,
		"url;/a|url,each;/b,p":                          0,
		"Sources;As of May|url,each;/a,li":              1,
		"|Sources;Source;Ours|url,each,Status;/a,li,ok": 2,
		"Read me;url,the address;each,a row|url;/a":     1,
		"Report;Source,our list;May|Sources;url;/a":     1,
		"Cover;x|Data;y":                                0,
	} {
		var sheets [][][]string
		for sheet := range strings.SplitSeq(book, "|") {
			var rows [][]string
			for row := range strings.FieldsFuncSeq(sheet, func(r rune) bool { return r == ';' }) {
				rows = append(rows, strings.Split(row, ","))
			}
			sheets = append(sheets, rows)
		}
		if got := ChooseSheet(sheets, []string{"source", "url", "each"}); got != want {
			t.Errorf("%s: sheet %d, want %d", book, got, want)
		}
	}
}

func TestAJSONArray(t *testing.T) {
	if got := dump("t.json", "[\n{\"a\": 1},\n{\"a\": [2]}\n]", Options{}); got != "a=1 / a=[2]" {
		t.Errorf("got %s", got)
	}
}

func TestIndex(t *testing.T) {
	h := newHeader([]string{"Start URL", "id", "ID", "x", "x"})
	for name, want := range map[string]string{
		"start_url": "0 <nil>",
		"ID":        "2 <nil>",
		"Id":        `0 several columns are called "Id"; give each its own name`,
		"x":         `0 several columns are called "x"; give each its own name`,
		"Stort URL": `0 no column "Stort URL"; did you mean "Start URL"?`,
	} {
		if got := fmt.Sprint(h.Index(name)); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func FuzzCSV(f *testing.F) {
	f.Add("title\n,a,b\n,\"1\"\"\",2,3\n")
	f.Fuzz(func(t *testing.T, text string) {
		for row, err := range CSV(text, Options{}) {
			if err == nil && len(row.Cells) != len(row.Columns) {
				t.Errorf("%q under %q", row.Cells, row.Columns)
			}
		}
	})
}
