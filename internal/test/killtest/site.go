package killtest

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	perListing = 20
	member     = "c2tpdHRlcg" // the login's cookie
)

// A Site is a shop on a loopback port, made to catch a crawl that forgets. Its
// pages need the cookie that only /login gives. Some products are linked through a
// redirect, some also directly, and some fail when first asked for. Each listing
// has a dead link.
type Site struct {
	URL string

	products int
	latency  time.Duration

	mu        sync.Mutex
	asked     map[string]int
	requests  int
	unserved  map[int]bool
	lockedOut int
	changed   chan struct{} // closed at the next request
	held      chan struct{} // products wait until it is closed
}

// NewSite starts a site with so many products, each page of which takes latency.
func NewSite(t testing.TB, products int, latency time.Duration) *Site {
	s := &Site{
		products: products, latency: latency,
		asked: map[string]int{}, unserved: map[int]bool{}, changed: make(chan struct{}),
	}
	for n := 1; n <= products; n++ {
		s.unserved[n] = true
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: member, Path: "/"})
		http.Redirect(w, r, "/list/1", http.StatusFound)
	})
	mux.HandleFunc("/list/{n}", s.forMembers(s.listing))
	mux.HandleFunc("/p/{n}", s.forMembers(s.product))
	mux.HandleFunc("/old/{n}", s.forMembers(func(w http.ResponseWriter, r *http.Request, n int) {
		http.Redirect(w, r, fmt.Sprint("/p/", n), http.StatusMovedPermanently)
	}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.note(func() { s.asked[r.URL.Path]++; s.requests++ })
		time.Sleep(s.latency)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Site) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Site) forMembers(serve func(http.ResponseWriter, *http.Request, int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("session"); err != nil || cookie.Value != member {
			s.note(func() { s.lockedOut++ })
			http.Error(w, "log in first", http.StatusForbidden)
		} else if n, _ := strconv.Atoi(r.PathValue("n")); n < 1 || n > s.products {
			http.NotFound(w, r)
		} else {
			serve(w, r, n)
		}
	}
}

func (s *Site) listing(w http.ResponseWriter, _ *http.Request, page int) {
	var b strings.Builder
	for n := (page-1)*perListing + 1; n <= min(page*perListing, s.products); n++ {
		if n%5 == 0 {
			fmt.Fprintf(&b, `<a class=product href="/old/%d">moved</a>`, n)
		}
		if n%5 != 0 || n%3 == 0 {
			fmt.Fprintf(&b, `<a class=product href="/p/%d">product</a>`, n)
		}
	}
	fmt.Fprintf(&b, `<a class=product href="/p/%d">gone</a>`, s.products+page)
	for _, other := range []int{1, 2 * page, 2*page + 1} {
		if (other-1)*perListing < s.products {
			fmt.Fprintf(&b, `<a class=page href="/list/%d">page</a>`, other)
		}
	}
	fmt.Fprint(w, b.String())
}

func (s *Site) product(w http.ResponseWriter, r *http.Request, n int) {
	s.mu.Lock()
	held, fails := s.held, n%7 == 0 && s.asked[r.URL.Path] == 1
	s.mu.Unlock()
	if held != nil {
		select {
		case <-held:
		case <-r.Context().Done():
			return
		}
	}
	if fails {
		http.Error(w, "try again", http.StatusInternalServerError)
		return
	}
	p := product(n)
	fmt.Fprintf(w, `<h1>%s</h1><p class=sku>%s</p><p class=price>%s</p>`, html.EscapeString(p.Name), p.SKU, p.Price)
	s.note(func() { delete(s.unserved, n) })
}

// Hold keeps every product's page in flight until release is called.
func (s *Site) Hold() (release func()) {
	held := make(chan struct{})
	s.note(func() { s.held = held })
	return sync.OnceFunc(func() { close(held) })
}

// Requests returns how many requests have come in.
func (s *Site) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Asked returns how many requests have come in for path.
func (s *Site) Asked(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked[path]
}

// await waits until done, which is called under the lock, or until stop is closed.
func (s *Site) await(stop <-chan struct{}, done func() bool) bool {
	for {
		s.mu.Lock()
		changed, ok := s.changed, done()
		s.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-stop:
			return false
		}
	}
}

// Await waits until n requests in all have come in, and fails if p ends first.
func (s *Site) Await(p *Process, n int) {
	p.t.Helper()
	if !s.await(p.ended, func() bool { return s.requests >= n }) {
		p.t.Fatalf("the crawl ended after %d of %d requests:\n%s", s.Requests(), n, p.Stderr())
	}
}
