package surface

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

const sampleRules = `
name: sample
args: {note: {default: none}}
start_urls: [SITE/]
key: [id]
settings: {MAX_FAILED_SHARE: 1, RETRY_TIMES: 1, RETRY_BACKOFF_BASE: 0}
pages:
  list:
    follow: a
    each: li
    fields: {id: b}
    contracts: [{url: SITE/, returns: {items: 1}}, {url: SITE/, returns: {items: 2}}]
`

func sampleSite(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/":
		fmt.Fprint(w, "<html><li><b>1</b></li><a href=/moved></a><a href=/broken></a><a href=/></a><a href=//elsewhere.test></a>")
	case "/moved":
		http.Redirect(w, r, "/missing", http.StatusFound)
	case "/broken":
		w.WriteHeader(http.StatusInternalServerError)
	default:
		http.NotFound(w, r)
	}
}

// jsonLines lists the keys that commands print, about a crawl that meets the usual fates.
func jsonLines(t *testing.T) (lines []string) {
	site := httptest.NewServer(http.HandlerFunc(sampleSite))
	defer site.Close()
	dir := t.TempDir()
	skitter := func(args string) []byte {
		cmd := exec.Command(testenv.Binary(t), strings.Fields(strings.ReplaceAll(args, "SITE", site.URL))...)
		cmd.Dir, cmd.Env = dir, []string{}
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		output, err := cmd.Output()
		if err != nil && len(output) == 0 { // a contract fails on purpose
			t.Fatal(args, err, stderr.String())
		}
		return output
	}
	skitter("startproject sample .")
	if err := os.WriteFile(filepath.Join(dir, "spiders", "sample.yaml"), []byte(strings.ReplaceAll(sampleRules, "SITE", site.URL)), 0o666); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		skitter("crawl sample -s JOBDIR=job --again --changes changes.jsonl -O items.jsonl")
	}
	for command, args := range map[string]string{
		"check": "sample", "fetch": "SITE", "genspider": "--list", "list": "", "parse": "SITE --spider sample", "settings": "",
		"job failed": "job", "job report": "job", "job status": "job", "job why": "job SITE/",
	} {
		for decoder := json.NewDecoder(bytes.NewReader(skitter(command + " " + args + " --json"))); decoder.More(); {
			var value any
			if err := decoder.Decode(&value); err != nil {
				t.Fatal(command, err)
			}
			lines = append(lines, keysIn(value, "json "+command+" ")...)
		}
	}
	// Which levels are logged may depend on the machine.
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "log_count/") })
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

// Under these keys is the data of a site, a spider or a machine.
var dataKeys = []string{"args", "default", "headers", "item", "items", "request_headers", "value"}

func keysIn(node any, place string) (lines []string) {
	switch node := node.(type) {
	case []any:
		for _, member := range node {
			lines = append(lines, keysIn(member, place+"[]")...)
		}
	case map[string]any:
		for key, value := range node {
			if lines = append(lines, place+"."+key); !slices.Contains(dataKeys, key) {
				lines = append(lines, keysIn(value, place+"."+key)...)
			}
		}
	}
	return lines
}
