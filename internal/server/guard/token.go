package guard

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/reply"
)

const (
	sessionLife = 30 * 24 * time.Hour
	maxFailures = 20 // wrong tokens from one address in a minute
)

// Private lets in only callers who have the token: as a bearer token, as the password
// of Basic authentication, or by a session.
func (g *Guard) Private(next http.Handler) http.Handler {
	return reply.Handler(func(w http.ResponseWriter, r *http.Request) error {
		err := g.admit(r)
		if err == nil {
			next.ServeHTTP(w, r)
		} else if !strings.HasPrefix(r.UserAgent(), "Mozilla/") {
			// A browser would remember the password, and send it for any site's page.
			w.Header().Set("WWW-Authenticate", `Basic realm="skitter"`)
		}
		return err
	})
}

func (g *Guard) admit(r *http.Request) error {
	if g.Token == "" {
		return nil
	}
	if _, password, ok := r.BasicAuth(); ok {
		return g.check(r, password)
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return g.check(r, token)
	}
	// A GET of /crawl.json acts, and a page on another port of this host could have
	// the cookie sent with one.
	if cookie, err := r.Cookie(g.cookieName()); err == nil && r.URL.Path != "/crawl.json" && g.isSession(cookie.Value) {
		return nil
	}
	return reply.Refuse(http.StatusUnauthorized, "this server needs its token: sign in, or send it as a bearer token or as the password")
}

func (g *Guard) check(r *http.Request, token string) error {
	right := hmac.Equal(g.sign(token), g.sign(g.Token))
	if !g.failures.allow(hostName(r.RemoteAddr), !right) {
		return errkind.Busy.Errorf("too many wrong tokens have come from this address; wait a minute")
	}
	if !right {
		return reply.Refuse(http.StatusUnauthorized, "that is not this server's token")
	}
	return nil
}

func (g *Guard) sign(text string) []byte {
	mac := hmac.New(sha256.New, []byte(g.Token))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// cookieName differs between servers, as the ports of one host share their cookies.
func (g *Guard) cookieName() string { return fmt.Sprintf("skitter-%x", g.sign("cookie")[:2]) }

// session returns a session cookie's value: its expiry time, signed with the token. So a
// session survives a restart, but not a change of token.
func (g *Guard) session(end int64) string {
	return fmt.Sprintf("%d.%x", end, g.sign(fmt.Sprint("session ", end)))
}

func (g *Guard) isSession(value string) bool {
	text, _, _ := strings.Cut(value, ".")
	end, err := strconv.ParseInt(text, 10, 64)
	return err == nil && time.Now().Unix() < end && hmac.Equal([]byte(value), []byte(g.session(end)))
}

// Session tells a browser whether it is signed in, and signs it in or out.
func (g *Guard) Session(w http.ResponseWriter, r *http.Request) error {
	cookie := &http.Cookie{
		Name: g.cookieName(), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	}
	signedIn := g.Token == ""
	switch {
	case signedIn:
	case r.Method == http.MethodPost:
		var body struct {
			Token string `json:"token"`
		}
		if err := reply.Decode(w, r, &body); err != nil {
			return err
		}
		if err := g.check(r, strings.TrimSpace(body.Token)); err != nil {
			return err
		}
		cookie.Value, cookie.MaxAge, signedIn = g.session(time.Now().Add(sessionLife).Unix()), int(sessionLife.Seconds()), true
		http.SetCookie(w, cookie)
	case r.Method == http.MethodDelete:
		cookie.MaxAge = -1
		http.SetCookie(w, cookie)
	default:
		signedIn = g.admit(r) == nil
	}
	reply.JSON(w, http.StatusOK, map[string]bool{"required": g.Token != "", "signed_in": signedIn})
	return nil
}

// failures counts this minute's wrong tokens by address.
type failures struct {
	mu     sync.Mutex
	since  time.Time
	counts map[string]int
}

// allow reports whether address may try a token, and counts a wrong one.
func (f *failures) allow(address string, wrong bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.since) > time.Minute {
		f.since, f.counts = time.Now(), map[string]int{}
	}
	allowed := f.counts[address] < maxFailures
	if wrong {
		f.counts[address]++
	}
	return allowed
}
