package rules_test

import (
	"testing"

	"github.com/skitter/skitter"
)

func TestFollowLeadsToPageKinds(t *testing.T) {
	s := serve(t, pages{
		"/list/1": `<nav><a href="2#top">2</a></nav><ul><li><a href="/p/1">x</a><li><a href="/p/1/reviews">y</a><li><a href="/about">z</a></ul>`,
		"/list/2": `<nav><a href="1">1</a><a href="/logout">out</a></nav><ul><li><a href="/p/1">x</a><li><b>/p/2</b></ul>`,
		"/p/1":    `<h1>One</h1>`,
		"/p/2":    `<h1>Two</h1>`,
	}.ServeHTTP)
	got := s.crawl(t, `
name: shop
start_urls: BASE/list/1
deny: /logout
pages:
  list:
    follow:
      - nav a
      - {css: "li a, li b", allow: /p/, deny: [reviews$], to: product}
  product:
    fields:
      title: h1
`)
	got.wantItems(t, `{"title":"One"}`, `{"title":"Two"}`)
	wantLines(t, "requests", s.requests(), "GET /list/1", "GET /list/2", "GET /p/1", "GET /p/2")
	if got.Fates[skitter.FateIgnored] != 1 {
		t.Errorf("fates %v, want the denied link counted", got.Fates)
	}
}
