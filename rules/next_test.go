package rules_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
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

// A page number that was guessed may be past the end, or may have failed.
func TestTheEndOfAGuessedList(t *testing.T) {
	type answer struct {
		status int
		body   string
	}
	limited := answer{http.StatusOK, `{"rows": null}`}
	for _, c := range []struct {
		name      string
		end       answer
		third     []answer // what page 3 of 4 says before it is well
		items     int64
		lastAsked int
		fails     bool
	}{
		{name: "an empty list needs no second look", end: answer{200, `{"rows": [ ]}`}, items: 4, lastAsked: 5},
		{name: "400", end: answer{400, "no"}, items: 4, lastAsked: 6},
		{name: "404", end: answer{404, "no"}, items: 4, lastAsked: 6},
		{name: "no match", end: answer{200, "{}"}, items: 4, lastAsked: 6},
		{name: "a gap that heals", end: answer{404, "no"}, third: []answer{limited}, items: 4, lastAsked: 6},
		{name: "a gap that stays", end: answer{404, "no"}, third: slices.Repeat([]answer{{404, "no"}}, 9), items: 3, lastAsked: 6, fails: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var mu sync.Mutex
			last := 0
			s := serve(t, func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				page, _ := strconv.Atoi(r.FormValue("page"))
				a := answer{http.StatusOK, fmt.Sprintf(`{"rows": [%d]}`, page)}
				if last = max(last, page); page > 4 {
					a = c.end
				} else if page == 3 && len(c.third) > 0 {
					a, c.third = c.third[0], c.third[1:]
				}
				w.WriteHeader(a.status)
				fmt.Fprint(w, a.body)
			})
			got := s.crawl(t, `
name: paging
start_urls: BASE/?page=1
pages:
  list: {next: {param: page}, each: {json: "$.rows[*]"}, fields: {n: {json: $}}}
`)
			if got.Items != c.items || last != c.lastAsked || (got.err != nil) != c.fails {
				t.Errorf("%d items, up to page %d, and the error %v", got.Items, last, got.err)
			}
		})
	}
}
