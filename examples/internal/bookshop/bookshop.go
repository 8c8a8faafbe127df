// Package bookshop is a tiny site for the examples to crawl, so that each runs
// with no network.
package bookshop

import (
	"fmt"
	"net/http"
	"net/http/httptest"
)

var books = []struct{ sku, title, price, tags string }{
	{"B-1", "Tea at Home", "$12.50", "<li>food<li>drink"},
	{"B-2", "Atlas of Rivers", "$1,040.00", "<li>maps"},
	{"B-3", "Spring Catalogue", "$0.00", ""},
}

// Open serves the shop on a free loopback port until it is closed.
func Open() *httptest.Server {
	mux := http.NewServeMux()
	page := func(path, format string, values ...any) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, format, values...) })
	}
	for i, b := range books {
		n := i + 1
		page(fmt.Sprint("/list/", n), `<ul><li class="product"><a href="/book/%d">%s</a></ul><div class="pager"><a href="/list/%d">next</a></div>`,
			n, b.title, n%len(books)+1)
		page(fmt.Sprint("/book/", n), `<h1>%s</h1><p class="sku">%s</p><p class="price">%s</p><ul class="tags">%s</ul>`, b.title, b.sku, b.price, b.tags)
		page("/api/stock/"+b.sku, `{"warehouse": {"count": %d}}`, 10*n)
	}
	page("/login", `<form action="/search"><input name="q"></form>
		<form method="post"><input type="hidden" name="token" value="t0k3n"><input name="user"><input type="password" name="password"><button>Log in</button></form>`)
	mux.HandleFunc("POST /login", logIn)
	mux.HandleFunc("GET /orders", orders)
	return httptest.NewServer(mux)
}

func logIn(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("token") == "t0k3n" && r.FormValue("user") == "reader" && r.FormValue("password") == "open sesame" {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
	}
	http.Redirect(w, r, "/orders", http.StatusSeeOther)
}

func orders(w http.ResponseWriter, r *http.Request) {
	if _, err := r.Cookie("session"); err != nil {
		http.Redirect(w, r, "/login", http.StatusSeeOther)
		return
	}
	fmt.Fprint(w, `<a class="logout" href="/logout">Log out</a>
		<table><tr><th>Book<th>Day<tr><td>B-1<td>3 March 2025<tr><td>B-2<td>9 April 2025</table>`)
}
