package killtest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/killtest"
)

var nightlyFiles = map[string]string{
	"plain.yaml": `name: plain
start_urls: [http://teas.test/green, http://teas.test/black]
key: [sku]
pages: {list: {each: li, fields: {sku: b, price: i}}}
`,
	"rows.yaml": `name: rows
args: {url: {required: true}}
start_urls: ["${url}"]
key: [sku]
pages: {list: {each: li, fields: {sku: b, price: i}}}
`,
	"rows.csv": "source,url\ngreen,http://teas.test/green\nblack,http://teas.test/black\n",
}

const (
	nightly    = " --again --changes - -s RETRY_TIMES=0 -s MAX_FAILED_SHARE=1 -s MAX_FAILED_ROWS=1"
	plainNight = "runspider plain.yaml -s JOBDIR=plain" + nightly
	rowsNight  = "runspider rows.yaml --table rows.csv -s JOBDIR=rows" + nightly
)

// night crawls a site whose two lists have so many teas. One with -1 is down.
func night(t *testing.T, dir, command string, green, black int) *killtest.Process {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count := map[string]int{"/green": green, "/black": black}[r.URL.Path]
		w.Header().Set("Content-Type", "text/html")
		if count < 0 {
			w.WriteHeader(http.StatusInternalServerError)
		}
		for n := range count {
			fmt.Fprintf(w, "<li><b>%s%d</b><i>5</i>", r.URL.Path[1:], n)
		}
	}))
	t.Cleanup(site.Close)
	return killtest.Start(t, dir, proxyEnv(site.URL), strings.Fields(command)...)
}

// A fixture here has the jobs of a spider and of a table, in whose last run a list was down.
// Its items are therefore known only by what was stored of their pages, and of their row.
func TestWhatEarlierRunsKnewStillHolds(t *testing.T) {
	if *update {
		storeNights(t, filepath.Join("testdata", "nights1"))
	}
	for _, fixture := range fixturesOf(t, "nights") {
		dir := t.TempDir()
		replaceFolder(t, dir, fixture)
		for _, command := range []string{plainNight, rowsNight} {
			got := night(t, dir, command, -1, 19).Expect(0).Stdout()
			if strings.Count(got, "\n") != 1 || !strings.Contains(got, `"gone"`) || !strings.Contains(got, "black19") {
				t.Errorf("%s: %s gave the changes\n%s", fixture, command, got)
			}
		}
		night(t, dir, rowsNight, 0, 19).Expect(1, `source "green": 0 list items, down from 12`)
		for _, command := range []string{plainNight, rowsNight} {
			if got := night(t, dir, command, 12, 19).Expect(0).Stdout(); got != "" {
				t.Errorf("%s: with the list back, %s gave the changes\n%s", fixture, command, got)
			}
		}
	}
}

func storeNights(t *testing.T, path string) {
	dir := t.TempDir()
	for name, text := range nightlyFiles {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range []string{plainNight, rowsNight} {
		night(t, dir, command, 12, 20).Expect(0)
		night(t, dir, command, -1, 20).Expect(0)
	}
	replaceFolder(t, path, dir)
}
