package rules_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

const signInForm = `<form method=post action=/login><input name=u><input type=password name=p></form>`

// A library has 20 pages. Its first login expires after the tenth.
type library struct {
	expired http.HandlerFunc // the answer from then on, or nil
	forGood bool             // a new login does not help
	page    func(w http.ResponseWriter, r *http.Request)

	mu            sync.Mutex
	logins, pages int
}

func (c *library) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w.Header().Set("Content-Type", "text/html")
	switch path := r.URL.Path; {
	case path == "/robots.txt":
	case path == "/login" && r.Method == http.MethodPost:
		c.logins++
	case path == "/login":
		fmt.Fprint(w, signInForm)
	case path == "/other":
		fmt.Fprint(w, `<form><input name=mail><input type=password name=secret></form>`)
	case path == "/":
		for i := range 20 {
			fmt.Fprintf(w, `<a href="/p/%d"></a>`, i)
		}
	case c.expired != nil && c.pages >= 10 && (c.logins == 1 || c.forGood):
		c.expired(w, r)
	default:
		c.pages++
		if c.page != nil {
			c.page(w, r)
		}
		fmt.Fprintf(w, "<h1>%s</h1>", path)
	}
}

const libraryRules = `
name: library
login: {url: BASE/login, form: {u: ann, p: pw}}
start_urls: [BASE/]
pages: {list: {follow: {css: a, to: page}}, page: {fields: {title: h1}}}
`

func sendTo(url string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, url, http.StatusFound) }
}

func showForm(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Sign in</h1>"+signInForm) }

func TestAnExpiryIsNoticedWithoutSigns(t *testing.T) {
	for name, expired := range map[string]http.HandlerFunc{
		"the form in place": showForm,
		"another form":      sendTo("/other"),
		"a sign-on host":    sendTo("http://id.test/start"),
		"401":               func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
	} {
		c := &library{expired: expired}
		got := serve(t, c.ServeHTTP).crawl(t, libraryRules)
		if got.err != nil || len(got.items) != 20 || strings.Contains(fmt.Sprint(got.items), "Sign in") || c.logins != 2 {
			t.Errorf("%s: %v, %d logins, items %v", name, got.err, c.logins, got.items)
		}
	}
}

func TestAnExpiryThatNoLoginCuresFailsItsPages(t *testing.T) {
	for _, expired := range []http.HandlerFunc{showForm, sendTo("http://id.test/start")} {
		got := serve(t, (&library{expired: expired, forGood: true}).ServeHTTP).crawl(t, libraryRules, crawl.Set("CONCURRENT_REQUESTS", 1))
		got.wantFailure(t, crawl.ErrSpider)
		if len(got.items) != 10 || got.Fates[skitter.FateFailed] != 10 {
			t.Errorf("fates %v, items %v", got.Fates, got.items)
		}
	}
}

func TestWhatOnlyLooksLikeAnExpiry(t *testing.T) {
	everywhere := &library{page: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, signInForm) }}
	if got := serve(t, everywhere.ServeHTTP).crawl(t, libraryRules); got.err != nil || len(got.items) != 20 {
		t.Errorf("a form on every page: %v, items %v", got.err, got.items)
	}
	outbound := &library{page: func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/p/15" {
			sendTo("http://partner.test/login")(w, r)
		}
	}}
	if got := serve(t, outbound.ServeHTTP).crawl(t, libraryRules); got.err != nil || got.Fates[skitter.FateOffsite] != 1 || outbound.logins != 1 {
		t.Errorf("a link to a partner: %v, fates %v, %d logins", got.err, got.Fates, outbound.logins)
	}
}
