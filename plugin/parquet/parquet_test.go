package parquet_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed/feedtest"
	"github.com/skitter/skitter/internal/test/testenv"
	_ "github.com/skitter/skitter/plugin/parquet"
)

// ask has DuckDB run a query on the file that items make, which it calls t.
func ask(t *testing.T, query string, items ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "items.parquet")
	feedtest.NewJob(items...).MustDeliver(t, skitter.Feed{URI: path})
	output, err := exec.Command(testenv.Program(t, "duckdb"), "-list", "-noheader", "-c", "CREATE VIEW t AS FROM '"+path+"'; "+strings.ReplaceAll(query, "$PATH", path)).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.ReplaceAll(strings.TrimSpace(string(output)), "\n", "; ")
}

func TestAColumnHoldsEveryValueUnchanged(t *testing.T) {
	for _, c := range []struct{ values, want string }{
		{`true false null`, "BOOLEAN; true; false; NULL"},
		{`9223372036854775807 -1`, "BIGINT; 9223372036854775807; -1"},
		{`10 -19.90 1e2 5e-2`, "DECIMAL(18,2); 10.00; -19.90; 100.00; 0.05"},
		{`-12345678901234567890.5 1`, "DECIMAL(38,1); -12345678901234567890.5; 1.0"},
		{`1e300 0.5`, "DOUBLE; 1e+300; 0.5"},
		{`1e300 0.12345678901234567890`, "VARCHAR; 1e300; 0.12345678901234567890"},
		{`"2026-03-04" "1950-01-01"`, "DATE; 2026-03-04; 1950-01-01"},
		{`"2026-03-04" "2026-02-30"`, "VARCHAR; 2026-03-04; 2026-02-30"},
		{`1.50 "n/a" "緑\"" [1]`, `VARCHAR; 1.50; n/a; 緑"; [1]`},
		{`null`, "VARCHAR; NULL"},
		{`["a","b"] [] null [null,"c"]`, "VARCHAR[]; [a, b]; []; NULL; [NULL, c]"},
		{`[1,2.5]`, "DECIMAL(18,1)[]; [1.0, 2.5]"},
		{`{"a":1.10} [1]`, `JSON; {"a":1.10}; [1]`},
	} {
		var items []string
		for value := range strings.FieldsSeq(c.values) {
			items = append(items, `{"v":`+value+`}`)
		}
		if got := ask(t, "SELECT typeof(v) FROM t LIMIT 1; SELECT v::VARCHAR FROM t", items...); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.values, got, c.want)
		}
	}
	if got := ask(t, "SELECT typeof(v), epoch_us(v) FROM t", `{"v":"1970-01-01T01:00:01.5+01:00"}`); got != "TIMESTAMP WITH TIME ZONE|1500000" {
		t.Errorf("an instant is %s", got)
	}
}

func TestColumnsKeepTheirOrder(t *testing.T) {
	got := ask(t, "SELECT column_name FROM (DESCRIBE t); FROM t", `{"z":1,"a.b, c":[2]}`, `{}`, `{"late":"x","z":3}`)
	if want := "z; a.b, c; late; 1|[2]|NULL; NULL|NULL|NULL; 3|NULL|x"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestOnlyTheEncodingsThatEveryReaderHas(t *testing.T) {
	got := ask(t, "SELECT DISTINCT unnest(string_split(encodings, ', ')) FROM parquet_metadata('$PATH') ORDER BY 1",
		`{"text":"a","list":["b"],"object":{"c":1},"n":1,"flag":true,"long":12345678901234567890.5,"day":"2026-03-04"}`)
	if got != "PLAIN; RLE" {
		t.Errorf("the encodings are %s", got)
	}
}

func TestNoItemsMakeAValidFile(t *testing.T) {
	if got := ask(t, "SELECT count(*) FROM t"); got != "0" {
		t.Errorf("it has %s rows", got)
	}
}
