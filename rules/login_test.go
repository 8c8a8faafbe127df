package rules_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

const password = "Tr0ub4dor9x &="

// A bank shows its rates only to the session of the latest login.
type bank struct {
	days      int    // pages of rates
	lifetime  int    // pages that a login lasts for; 0 is for ever
	onExpiry  int    // the status: a redirect to the form, or one that comes with it
	method    string // of the form
	maxLogins int    // after which the password is wrong

	mu                               sync.Mutex
	logins, attempts, served, guests int
}

func (b *bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	session := ""
	if cookie, err := r.Cookie("session"); err == nil {
		session = cookie.Value
	}
	in := session == "user"+strconv.Itoa(b.logins) && (b.lifetime == 0 || b.served < b.lifetime)
	switch path := r.URL.Path; {
	case path == "/robots.txt":
	case path == "/enter":
		b.attempts++
		if r.FormValue("csrf") != session || r.FormValue("name") != "ann" || r.FormValue("pin") != password || b.maxLogins > 0 && b.logins == b.maxLogins {
			b.showForm(w, session, http.StatusOK)
			return
		}
		b.logins, b.served = b.logins+1, 0
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "user" + strconv.Itoa(b.logins)})
		http.Redirect(w, r, "/home", http.StatusSeeOther)
	case path == "/signin" && in:
		http.Redirect(w, r, "/home", http.StatusFound)
	case path == "/signin":
		b.showForm(w, session, http.StatusOK)
	case !in && b.onExpiry == http.StatusFound:
		http.Redirect(w, r, "/signin", http.StatusFound)
	case !in, path == "/admin":
		b.showForm(w, session, cmp.Or(b.onExpiry, http.StatusOK))
	case path == "/home":
		fmt.Fprint(w, `<a class=leave href=/signout>Leave</a>`)
		for day := range b.days {
			fmt.Fprintf(w, `<a href="/day?n=%d"></a>`, day+1)
		}
	case path == "/day":
		b.served++
		fmt.Fprintf(w, `<h2><time>%s March 2024</time></h2><table id=fx><tr><th>Code<tr><td>USD<td>1.087,5<tr><td>USD<td>0</table>`, r.FormValue("n"))
	default:
		b.logins = -1 // signed out
	}
}

// showForm gives a new cookie to anyone who is not a guest already, as many sites do.
func (b *bank) showForm(w http.ResponseWriter, session string, status int) {
	if !strings.HasPrefix(session, "guest") {
		b.guests++
		session = "guest" + strconv.Itoa(b.guests)
		http.SetCookie(w, &http.Cookie{Name: "session", Value: session})
	}
	w.WriteHeader(status)
	fmt.Fprintf(w, `<form action=/search><input name=q></form>
		<form action=/join><input name=name><input name=pin type=password><input name=again type=password></form>
		<form id=signin action=/enter method=%s><input type=hidden name=csrf value=%s><input name=name><input name=pin type=PASSWORD></form>`,
		cmp.Or(b.method, "post"), session)
}

func (b *bank) rates() (items []string) {
	for day := range b.days {
		items = append(items, fmt.Sprintf(`{"date":"2024-03-%02d","currency":"USD","rate":1087.5}`, day+1))
	}
	return items
}

const bankRules = `
name: fx
args:
  name: ann
  pin: {env: RULES_TEST_PIN, secret: true}
deny: [/signout, /signin]
login:
  url: BASE/signin
  form: {name: "${name}", pin: "${pin}"}
  expect: a.leave
  expired: "form#signin"
start_urls: [BASE/home]
key: [date, currency]
pages:
  day:
    follow: a
    each: "table#fx tr"
    where: td
    fields:
      date: {css: h2 time, from: page, type: date, format: "%d %B %Y"}
      currency: td:nth-child(1)
      rate: {css: "td:nth-child(2)", type: decimal, format: "1.234,56"}
`

func TestLogin(t *testing.T) {
	t.Setenv("RULES_TEST_PIN", password)
	for _, method := range []string{"post", "get"} {
		b, dir := &bank{days: 3, method: method}, t.TempDir()
		s, job := serve(t, b.ServeHTTP), crawl.Set("JOBDIR", dir)
		s.crawl(t, bankRules, job, crawl.Set("CLOSESPIDER_PAGECOUNT", 1)).wantItems(t)
		got := s.crawl(t, bankRules, job, crawl.Set("LOG_LEVEL", "DEBUG"))
		got.wantItems(t, b.rates()...)
		if b.logins != 2 {
			t.Errorf("%d logins, want one at each start", b.logins)
		}
		got.wantHidden(t, dir, password[:11])
	}
}

func TestPagesThatExpireTogetherShareALogin(t *testing.T) {
	for _, status := range []int{http.StatusFound, http.StatusOK, http.StatusUnauthorized} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			b := &bank{days: 31, lifetime: 12, onExpiry: status}
			got := serve(t, b.ServeHTTP).crawl(t, bankRules, args("pin", password), crawl.Set("RETRY_ENABLED", false))
			got.wantItems(t, b.rates()...)
			if b.attempts != 3 || got.Stats["login/count"] != int64(3) {
				t.Errorf("%d logins, counted as %v; want 3", b.attempts, got.Stats["login/count"])
			}
		})
	}
}

func TestOtherSignsOfExpiry(t *testing.T) {
	for signs, status := range map[string]int{"": http.StatusFound, "expired: 401": http.StatusUnauthorized, "expired: [p.sorry, 403]": http.StatusForbidden} {
		b := &bank{days: 20, lifetime: 12, onExpiry: status}
		got := serve(t, b.ServeHTTP).crawl(t, strings.Replace(bankRules, `expired: "form#signin"`, signs, 1), args("pin", password))
		got.wantItems(t, b.rates()...)
		if b.attempts != 2 {
			t.Errorf("%q: %d logins, want 2", signs, b.attempts)
		}
	}
}

func TestACrawlBehindALoginIsReplayedOffline(t *testing.T) {
	for _, status := range []int{http.StatusFound, http.StatusOK} {
		b := &bank{days: 31, lifetime: 12, onExpiry: status}
		s := serve(t, b.ServeHTTP)
		opts := []crawl.Option{args("pin", password), crawl.Set("HTTPCACHE_ENABLED", true), crawl.Set("HTTPCACHE_DIR", t.TempDir())}
		s.crawl(t, bankRules, opts...).wantItems(t, b.rates()...)
		s.Close()
		s.crawl(t, bankRules, append(opts, crawl.Set("HTTPCACHE_IGNORE_MISSING", true))...).wantItems(t, b.rates()...)
	}
}

func TestAWrongPasswordIsASpiderError(t *testing.T) {
	const wrong = "Xy9wrongPin7"
	for _, rules := range []string{bankRules, strings.Replace(bankRules, "expect: a.leave", "css: form#signin", 1)} {
		b, job := &bank{days: 1, method: "get"}, t.TempDir()
		s := serve(t, b.ServeHTTP)
		got := s.crawl(t, rules, args("pin", wrong), crawl.Set("JOBDIR", job), crawl.Set("LOG_LEVEL", "DEBUG"))
		got.wantFailure(t, crawl.ErrSpider, "test.yaml:8:3: the login failed: it led to "+s.URL+"/enter", "check the name and password")
		got.wantHidden(t, job, wrong)
		if asked := s.requests(); len(asked) != 2 {
			t.Errorf("requests %q, want only the form and its answer", asked)
		}
	}
}

func TestAFailedRenewalStopsTheCrawlAndLosesNothing(t *testing.T) {
	b := &bank{days: 20, lifetime: 15, onExpiry: http.StatusFound, maxLogins: 1}
	s, job := serve(t, b.ServeHTTP), crawl.Set("JOBDIR", t.TempDir())
	first := s.crawl(t, bankRules, args("pin", password), job)
	first.wantFailure(t, crawl.ErrSpider, "the login failed")
	if b.attempts != 2 {
		t.Errorf("%d attempts, want the wrong password tried once", b.attempts)
	}
	b.maxLogins = 0
	second := s.crawl(t, bankRules, args("pin", password), job)
	second.items = slices.Sorted(slices.Values(append(first.items, second.items...)))
	second.wantItems(t, b.rates()...)
}

func TestAPageThatAlwaysLooksExpiredFails(t *testing.T) {
	b := &bank{days: 1}
	got := serve(t, b.ServeHTTP).crawl(t, strings.Replace(bankRules, "BASE/home", "BASE/admin", 1), args("pin", password))
	got.wantFailure(t, crawl.ErrSpider, "shows an expired login even after 5 retries")
	if got.Fates[skitter.FateFailed] != 1 || b.attempts != 6 {
		t.Errorf("fates %v after %d logins", got.Fates, b.attempts)
	}
}

func TestLoginExplainsItsOwnMistakes(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"{name:", "{naem:", `no field "naem"; did you mean "name"?`},
		{"{name:", "{account:", `the form has no field ["account"], only ["csrf" "name" "pin"]`},
		{"url: BASE/signin", "url: BASE/robots.txt", "give login the url of the page with the form"},
		{"key:", "settings: {COOKIES_ENABLED: false}\nkey:", "remove COOKIES_ENABLED=false"},
	} {
		serve(t, new(bank).ServeHTTP).crawl(t, strings.Replace(bankRules, c.old, c.new, 1), args("pin", password)).wantFailure(t, crawl.ErrSpider, c.want)
	}
}
