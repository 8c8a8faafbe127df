package rules_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/skitter/skitter/crawl"
)

func TestCarriedFieldsReachAListsLaterPages(t *testing.T) {
	for name, pager := range map[string]string{
		"numbers":        `<a href=/l>1</a><a href="/l/2">2</a><a href="/l/3">3</a>`,
		"words":          `<a href=/l>First</a><a href="/l/2" rel=next>on</a><a href="/l/3">Last</a>`,
		"other language": `<a href=/l>Anfang</a><a href="/l?seite=2">weiter</a><a href="/l?seite=3">Ende</a>`,
	} {
		t.Run(name, func(t *testing.T) {
			two, three := "<li>2</li>"+pager, "<li>3</li>"+pager
			s := serve(t, pages{"/": `<a href=/l>A</a><a href=/l>B</a>`, "/l": "<li>1</li>" + pager, "/l/2": two, "/l/3": three, "/l?seite=2": two, "/l?seite=3": three}.ServeHTTP)
			s.crawl(t, `
name: x
start_urls: BASE
pages:
  cats: {each: a, fields: {cat: a}, then: {css: a, to: list}}
  list: {follow: a, each: li, fields: {n: li}}
`).wantItems(t, `{"cat":"A","n":"1"}`, `{"cat":"A","n":"2"}`, `{"cat":"A","n":"3"}`, `{"cat":"B","n":"1"}`, `{"cat":"B","n":"2"}`, `{"cat":"B","n":"3"}`)
		})
	}
}

func TestCarriedFieldsStayOffRelatedPages(t *testing.T) {
	serve(t, pages{"/": `<a href=/p?id=1>Lamp</a>`, "/p?id=1": `<li>red</li><a href=/p?id=2>Desk</a>`, "/p?id=2": `<li>oak`}.ServeHTTP).crawl(t, `
name: x
start_urls: BASE
pages:
  list: {each: a, fields: {name: a}, then: {css: a, to: product}}
  product: {follow: a, each: li, fields: {variant: li}}
`).wantItems(t, `{"name":"Lamp","variant":"red"}`, `{"variant":"oak"}`)
}

func TestBothOrdersOfARepeatedParameterAreRead(t *testing.T) {
	serve(t, pages{"/": `<a href="/f?s=a&x=1&s=b"><a href="/f?s=b&s=a&x=1"><a href="/f?x=1&s=a&s=b">`, "/f?s=a&x=1&s=b": "<li>there", "/f?s=b&s=a&x=1": "<li>back"}.ServeHTTP).
		crawl(t, `{name: x, start_urls: BASE, pages: {p: {follow: a, each: li, fields: {n: li}}}}`).wantItems(t, `{"n":"there"}`, `{"n":"back"}`)
}

// Two categories lead through one search page, whose form then needs what each gave it.
func TestDataIsInheritedAndSubmitted(t *testing.T) {
	s := serve(t, pages{
		"/":                   `<h1>Shop</h1><a href=/a></a><a href=/b></a>`,
		"/a":                  `<h1>a&amp;b</h1><a href=/search></a>`,
		"/b":                  `<h1>c</h1><a href=/search></a>`,
		"/search":             `<form action=/news><input name=mail></form><form action=/r><input type=hidden name=t value=9><input name=q><button name=no></button><button id=go name=go value=1></button></form>`,
		"/r?t=9&q=a%26b&go=1": `<li>1</li><a href=/r2>`, "/r2": `<li>2`, "/r?t=9&q=c&go=1": `<li>3`,
		"/Shop/a&b/1": `<b>x`, "/Shop/a&b/2": `<b>y`, "/Shop/c/3": `<b>z`,
	}.ServeHTTP)
	s.crawl(t, `
name: x
start_urls: BASE
pages:
  home: {follow: {to: category, data: {shop: h1, category: h1}}}
  category: {follow: {to: search, data: {category: h1}}}
  search: {submit: {form: {q: "${data.category}"}, click: "#go", to: results}}
  results: {next: a, each: li, fields: {n: li}, then: {url: "/${data.shop}/${data.category}/${item.n}", to: one}}
  one: {fields: {b: b}}
`).wantItems(t, `{"n":"1","b":"x"}`, `{"n":"2","b":"y"}`, `{"n":"3","b":"z"}`)
}

func TestSubmitFailsAPageWithoutItsForm(t *testing.T) {
	inTurn(t, `<p>Down for repairs`).crawl(t, `{name: x, start_urls: BASE, pages: {a: {submit: {css: "#f", to: b}}, b: {fields: {n: p}}}}`).
		wantFailure(t, crawl.ErrSpider, "submit (#f) of a finds no form")
}

func TestSubmitSendsASecretOnlyToItsSite(t *testing.T) {
	const key = "s3cr3t pin&code"
	other := serve(t, http.NotFound)
	const file = `
name: x
args: {pin: {secret: true}, path: /}
start_urls: BASE${path}
pages:
  ask: {submit: {form: {pin: "${pin}"}, to: told}}
  told: {fields: {ok: p}}
`
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			fmt.Fprint(w, "<p>", r.FormValue("pin") == key)
		case r.URL.Path == "/away":
			fmt.Fprintf(w, `<form method=post action=%q><input name=pin></form>`, other.URL)
		default:
			fmt.Fprint(w, `<form method=post><input name=pin></form>`)
		}
	})
	job := t.TempDir()
	got := s.crawl(t, file, args("pin", key), crawl.Set("JOBDIR", job))
	got.wantItems(t, `{"ok":"true"}`)
	got.wantHidden(t, job, key)
	s.crawl(t, file, args("pin", key, "path", "/away")).wantFailure(t, crawl.ErrSpider, "would take a secret to")
	wantLines(t, "requests to the other site", other.requests())
}

func TestLoginChoosesItsForm(t *testing.T) {
	const signIn = `<form action=/in><input name=user><input type=password name=pw></form>`
	for name, page := range map[string]string{
		"after one with other names":   `<form action=/join><input name=mail><input type=password name=new></form>` + signIn,
		"after one that asks for more": `<form action=/join><input name=user><input type=email name=mail><input type=password name=pw></form>` + signIn,
		"misnested":                    `<div><form action=/in><input name=user></div><div><input type=password name=pw></form></div>`,
	} {
		t.Run(name, func(t *testing.T) {
			serve(t, pages{"/form": page, "/in?user=a&pw=b": "<p>Hello", "/": "<h1>x"}.ServeHTTP).
				crawl(t, `{name: x, start_urls: BASE, login: {url: BASE/form, form: {user: a, pw: b}}, pages: {p: {fields: {n: h1}}}}`).wantItems(t, `{"n":"x"}`)
		})
	}
}

// A run of format 1 has stored fingerprints that ignore the order of values. Other ones
// would make it repeat pages.
func TestARunOfFormat1KeepsItsFingerprints(t *testing.T) {
	s := serve(t, pages{"/": `<a href=/2>`, "/2": `<a href="/f?s=b&s=a"><a href="/f?s=a&s=b">`, "/f?s=b&s=a": "<li>back", "/f?s=a&s=b": "<li>there"}.ServeHTTP)
	const file = `{name: x, start_urls: BASE, pages: {p: {follow: a, each: li, fields: {n: li}}}}`
	dir := t.TempDir()
	s.crawl(t, file, crawl.Set("JOBDIR", dir), crawl.Set("CLOSESPIDER_PAGECOUNT", 1), crawl.Set("CONCURRENT_REQUESTS", 1))
	db, err := sql.Open("sqlite", filepath.Join(dir, "job.db"))
	if err == nil {
		_, err = db.Exec("PRAGMA user_version = 1")
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	s.crawl(t, file, crawl.Set("JOBDIR", dir)).wantItems(t, `{"n":"back"}`)
	s.crawl(t, file, crawl.Set("JOBDIR", dir), crawl.Again(), crawl.Set("CLOSESPIDER_PAGECOUNT", 1), crawl.Set("CONCURRENT_REQUESTS", 1))
	s.crawl(t, file, crawl.Set("JOBDIR", dir)).wantItems(t, `{"n":"back"}`, `{"n":"there"}`)
}
