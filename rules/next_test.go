package rules_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/skitter/skitter/crawl"
)

// inTurn answers with the bodies one after another, and repeats the last.
func inTurn(t *testing.T, bodies ...string) (s *site) {
	s = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/robots.txt" {
			fmt.Fprint(w, bodies[min(len(s.requests()), len(bodies))-1])
		}
	})
	return s
}

func TestNext(t *testing.T) {
	const one, two, none = `{"rows": [1], "after": "a&b"}`, `{"rows": [2], "after": false}`, `{"rows": []}`
	for _, c := range []struct {
		name, start, next string
		bodies, requests  []string
	}{
		{"from no parameter", `"BASE/?q=a+b#top"`, `{param: page}`, []string{one, two, none},
			[]string{"GET /?q=a+b", "GET /?q=a+b&page=2", "GET /?q=a+b&page=3"}},
		{"from the given number", `"BASE/?p%5Bn%5D=00&z"`, `{param: "p[n]"}`, []string{one, two, none},
			[]string{"GET /?p%5Bn%5D=00&z", "GET /?p%5Bn%5D=01&z", "GET /?p%5Bn%5D=02&z"}},
		{"until the last page repeats", `BASE`, `{param: page}`, []string{one, two},
			[]string{"GET /", "GET /?page=2", "GET /?page=3"}},
		{"until the cursor stays", `BASE`, `{param: c, json: $.after}`, []string{one, `{"rows": [2], "after": "a&b"}`},
			[]string{"GET /", "GET /?c=a%26b"}},
		{"in a form", `{url: BASE, form: {page: 1, q: x y}}`, `{param: page, in: body}`, []string{one, two, none},
			[]string{"POST / page=1&q=x%20y", "POST / page=2&q=x%20y", "POST / page=3&q=x%20y"}},
		{"in JSON", `{url: BASE, body: {size: 1.0, page: 0}}`, `{param: page, in: body}`, []string{one, two, none},
			[]string{`POST / {"size":1.0,"page":0}`, `POST / {"size":1.0,"page":1}`, `POST / {"size":1.0,"page":2}`}},
		{"in nested JSON", `{url: BASE, body: {vars: {after: null}}}`, `{param: vars.after, in: body, json: $.after}`, []string{one, two},
			[]string{`POST / {"vars":{"after":null}}`, `POST / {"vars":{"after":"a&b"}}`}},
		{"in the query of a POST", `{url: BASE, body: x}`, `{param: c, json: $.after}`, []string{one, two},
			[]string{`POST / x`, `POST /?c=a%26b x`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := inTurn(t, c.bodies...)
			s.crawl(t, fmt.Sprintf(`
name: paging
start_urls: %s
pages:
  list: {next: %s, each: {json: "$.rows[*]"}, fields: {n: {json: $}}}
`, c.start, c.next)).wantItems(t, `{"n":1}`, `{"n":2}`)
			wantLines(t, "requests", s.requests(), c.requests...)
		})
	}
}

func TestNextSaysWhyItCannotCount(t *testing.T) {
	inTurn(t, `<li>a`).crawl(t, `{name: x, start_urls: "BASE/?page=first", pages: {list: {next: {param: page}, each: li}}}`).
		wantFailure(t, crawl.ErrSpider, `cannot count up from "first"`, "test.yaml:1:")
}
