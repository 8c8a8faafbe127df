package httpcache

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/builtin/exchange"
)

// dummy replays whatever it has, cookies included: it is for working on a spider.
type dummy struct{}

func (dummy) covers(*skitter.Request) bool                   { return true }
func (dummy) admit(*entry) bool                              { return true }
func (dummy) fresh(*skitter.Request, *entry, time.Time) bool { return true }
func (dummy) servesStale(*entry) bool                        { return false }
func (dummy) invalidates() bool                              { return false }

// varies leaves out the headers that differ from run to run by chance.
func (dummy) varies(resp *skitter.Response) []string {
	return slices.DeleteFunc(exchange.VaryNames(resp.Header), func(name string) bool {
		return name == "Cookie" || name == "User-Agent" || name == "Referer"
	})
}

// standard is a private cache by RFC 9111, which replaced the RFC 2616 that the
// setting is named for.
type standard struct {
	alwaysStore bool
	overlooked  []string
}

func (standard) covers(r *skitter.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && !directivesOf(r.Header).has("no-store")
}

func (s standard) admit(e *entry) bool {
	// An old cookie must not replace the session's present one.
	delete(e.Header, "Set-Cookie")
	control := s.control(e)
	switch {
	case control.has("no-store"):
		return false
	case s.alwaysStore, control.has("max-age"), e.Header["Expires"] != nil, permanent(e.Status):
		return true
	}
	return (e.Status == http.StatusOK || e.Status == http.StatusNonAuthoritativeInfo || e.Status == http.StatusUnauthorized) &&
		(e.Header["Etag"] != nil || e.Header["Last-Modified"] != nil)
}

func (standard) varies(resp *skitter.Response) []string {
	return append(exchange.VaryNames(resp.Header), "Authorization")
}

func (s standard) fresh(r *skitter.Request, e *entry, now time.Time) bool {
	asked, control := directivesOf(r.Header), s.control(e)
	if asked.has("no-cache") || control.has("no-cache") || slices.Contains(e.Varies, "*") {
		return false
	}
	left := lifetime(e, control) - e.age(now)
	if most, ok := asked.seconds("max-age"); ok && e.age(now) >= most {
		return false
	}
	if asked.has("max-stale") && !control.has("must-revalidate") {
		grace, limited := asked.seconds("max-stale")
		return !limited || left+grace > 0
	}
	margin, _ := asked.seconds("min-fresh")
	return left > margin
}

func (s standard) servesStale(e *entry) bool {
	control := s.control(e)
	return !control.has("must-revalidate") && !control.has("no-cache") && !slices.Contains(e.Varies, "*")
}

func (standard) invalidates() bool { return true }

func (s standard) control(e *entry) directives {
	control := directivesOf(e.Header)
	for _, name := range s.overlooked {
		delete(control, strings.ToLower(name))
	}
	return control
}

func permanent(status int) bool {
	return status == http.StatusMultipleChoices || status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
}

// guessable are the statuses whose lifetime may be guessed (RFC 9110, 15.1).
var guessable = []int{200, 203, 204, 206, 300, 301, 308, 404, 405, 410, 414}

// lifetime is how long after it was made a response stays fresh.
func lifetime(e *entry, control directives) time.Duration {
	if control.has("max-age") {
		most, _ := control.seconds("max-age") // 0 for nonsense
		return most
	}
	if e.Header["Expires"] != nil {
		expires, err := http.ParseTime(e.Header.Get("Expires"))
		if err != nil {
			return 0 // such as "0" or "-1", which mean expired
		}
		return max(0, expires.Sub(e.date()))
	}
	if !slices.Contains(guessable, e.Status) {
		return 0
	}
	if modified, err := http.ParseTime(e.Header.Get("Last-Modified")); err == nil && modified.Before(e.date()) {
		return e.date().Sub(modified) / 10
	}
	if permanent(e.Status) {
		return 365 * 24 * time.Hour
	}
	return 0
}

// date is when the server made the response, by its own clock.
func (e *entry) date() time.Time {
	date, _ := http.ParseTime(e.Header.Get("Date"))
	return cmp.Or(date, e.Stored)
}

func (e *entry) age(now time.Time) time.Duration {
	first, _, _ := strings.Cut(e.Header.Get("Age"), ",")
	upstream, _ := parseSeconds(strings.TrimSpace(first))
	return max(0, e.Stored.Sub(e.date()), upstream) + now.Sub(e.Stored)
}

// addValidators makes r conditional on e being unchanged, and reports whether it could. A
// request with validators of its own is left alone, and gets the 304 that it asks for.
func addValidators(r *skitter.Request, e *entry) bool {
	tag, modified := e.Header["Etag"], e.Header["Last-Modified"]
	if r.Header["If-None-Match"] != nil || r.Header["If-Modified-Since"] != nil {
		return false
	}
	if tag != nil {
		r.Header.Set("If-None-Match", tag[0])
	}
	if modified != nil {
		r.Header.Set("If-Modified-Since", modified[0])
	}
	return tag != nil || modified != nil
}

// directives are those of a Cache-Control header, with their arguments.
type directives map[string]string

func directivesOf(header http.Header) directives {
	d := directives{}
	for _, line := range header["Cache-Control"] {
		for directive := range strings.SplitSeq(line, ",") {
			name, argument, _ := strings.Cut(directive, "=")
			name = strings.ToLower(strings.TrimSpace(name))
			if !d.has(name) {
				d[name] = strings.Trim(argument, ` "`)
			}
		}
	}
	return d
}

func (d directives) has(name string) bool {
	_, ok := d[name]
	return ok
}

func (d directives) seconds(name string) (time.Duration, bool) { return parseSeconds(d[name]) }

func parseSeconds(text string) (time.Duration, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return time.Duration(min(max(n, 0), 1<<31)) * time.Second, err == nil
}
