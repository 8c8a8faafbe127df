package feed_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/killtest"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestKillsWhileWholeFilesAreWritten(t *testing.T) {
	t.Parallel()
	python, duckdb := testenv.Python(t, "openpyxl"), testenv.Program(t, "duckdb")
	const toLines = `
import json, sys, openpyxl
for path in sys.argv[1:]:
    names, *rows = openpyxl.load_workbook(path).active.values
    for row in rows:
        print(json.dumps(dict(zip(names, row))))
`
	killtest.Repeat(t, 16, func(c *killtest.Crawl) {
		write(t, c.Path("replaced.xlsx"), "yesterday's")
		write(t, c.Path("replaced.parquet"), "yesterday's")
		c.KillUntilDone("-s", "JOBDIR=job", "-s", "JOB_KEEP_ITEMS=1", "-O", "replaced.xlsx", "-O", "replaced.parquet", "-s",
			`FEEDS={"batch-%(batch_id)d.xlsx":{"batch_item_count":30},"batch-%(batch_time)s.parquet":{"batch_item_count":30}}`)
		for _, pattern := range []string{c.Path("replaced"), c.Path("batch-*")} {
			books, _ := filepath.Glob(pattern + ".xlsx")
			for _, lines := range []string{
				output(t, python, append([]string{"-c", toLines}, books...)...),
				output(t, duckdb, "-jsonlines", "-c", "FROM '"+pattern+".parquet'"),
			} {
				write(t, c.Path("read.jsonl"), lines)
				c.Site.Check(t, killtest.Read(t, c.Path("read.jsonl")))
			}
		}
		if left, _ := filepath.Glob(c.Path(".*")); len(left) > 1 || len(left) == 1 && left[0] != c.Path(".skitter") {
			t.Errorf("%s were left", left)
		}
	})
}

// testKills holds for every store.
func (p place) testKills(t *testing.T) {
	killtest.Repeat(t, 12, func(c *killtest.Crawl) {
		for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
			c.Env = append(c.Env, "SKITTER_"+name+"="+p.opts.Settings.String(name))
		}
		folder := rand.Text() + "/"
		c.KillUntilDone("-s", "JOBDIR=job", "-s", "JOB_KEEP_ITEMS=1", "-o", p.url+"/"+folder+"all.csv.gz",
			"-s", `FEEDS={"`+p.url+"/"+folder+`%(batch_id)d.jsonl":{"batch_item_count":50}}`)
		var batches strings.Builder
		for n := range 4 {
			batches.WriteString(p.read(t, fmt.Sprint(folder, n+1, ".jsonl")))
		}
		if _, err := p.Stat(t.Context(), folder+"5.jsonl"); !os.IsNotExist(err) {
			t.Errorf("a batch too many: %v", err)
		}
		for name, content := range map[string]string{"all.csv.gz": p.read(t, folder+"all.csv.gz"), "batches.jsonl": batches.String()} {
			write(t, c.Path(name), content)
			c.Site.Check(t, killtest.Read(t, c.Path(name)))
		}
	})
}
