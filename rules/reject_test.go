package rules_test

import (
	"testing"

	"github.com/skitter/skitter/crawl"
)

var walled = pages{
	"/":      `<h1>home</h1><a href=/form></a><a href=/words></a>`,
	"/form":  `<h1>wait</h1><form id=captcha></form>`,
	"/words": `<h1>Too many requests</h1>`,
}

func TestReject(t *testing.T) {
	o := serve(t, walled.ServeHTTP).crawl(t, `
name: t
start_urls: [BASE/]
reject: ["#captcha", {re: Too many}]
pages: {page: {follow: a, fields: {title: h1}}}
`, crawl.Set("MAX_FAILED_SHARE", 1), crawl.Set("BACKOFF_MAX_DELAY", 0))
	wantLines(t, "items", o.items, `{"title":"home"}`)
	if o.Fates["blocked"] != 2 {
		t.Errorf("fates %v", o.Fates)
	}
}

func TestEachRowHasItsOwnReject(t *testing.T) {
	_, results := serve(t, walled.ServeHTTP).runTable(t, `
name: t
args: {wall: ""}
start_urls: [BASE/form]
reject: ${wall}
pages: {page: {fields: {title: h1}}}
`, []string{"source|wall", "a|", "b|form", "c|table"})
	wantParts(t, results[0]+results[2], "a 1/1/0", "c 1/1/0")
	wantParts(t, results[1], "b 0/0/1")
}
