package rules_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestAnExportThatWasCutFailsItsPage(t *testing.T) {
	s := serve(t, pages{
		"/a.xml": `<?xml version="1.0"?><feed><item><id>1</id></item><item><id>2`,
		"/a.csv": "id,price,name\n1,10,lamp\n2,1",
		"/b.csv": "id,price,name\n1,10,lamp\n2,10,\"a long",
	}.ServeHTTP)
	for path, rule := range map[string]string{"a.xml": "each: item", "a.csv": "parse: csv", "b.csv": "parse: csv"} {
		got := s.crawl(t, fmt.Sprintf("name: s\nstart_urls: [BASE/%s]\npages: {p: {%s, fields: {id: id}}}", path, rule))
		got.wantFailure(t, crawl.ErrSpider, "it was cut short")
		if len(got.items) > 0 || got.Fates[skitter.FateCallbackError] != 1 {
			t.Errorf("%s: fates %v, items %v", path, got.Fates, got.items)
		}
	}
}

func TestAPageThatMayBeCutIsDownloadedAgain(t *testing.T) {
	for _, store := range [][]crawl.Option{
		{crawl.Set("JOBDIR", t.TempDir()), crawl.Again()},
		{crawl.Set("HTTPCACHE_ENABLED", true), crawl.Set("HTTPCACHE_DIR", t.TempDir())},
	} {
		body := "<p>1</p><p>2"
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			if r.Header.Get("If-None-Match") != "" {
				fmt.Fprint(conn, "HTTP/1.1 304 Not Modified\r\n\r\n")
			} else {
				fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nETag: \"1\"\r\n\r\n", body)
			}
		})
		const rules = "name: s\nstart_urls: [BASE/]\npages: {p: {each: p, fields: {n: '::text'}}}"
		s.crawl(t, rules, store...)
		body = "<p>1</p><p>22</p>"
		s.crawl(t, rules, store...).wantItems(t, `{"n":"1"}`, `{"n":"22"}`)
	}
}
