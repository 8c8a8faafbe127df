package middleware

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/settings"
)

var cookieSettings = []settings.Definition{
	{Name: "COOKIES_ENABLED", Default: true, Help: "Keep cookies in each session's jar and send them back."},
	{Name: "COOKIES_DEBUG", Default: false, Help: "Log the names of the cookies that are sent and received."},
}

// cookies connects each request to its session's jar.
type cookies struct {
	crawler       skitter.Crawler
	useJar, debug bool
}

func newCookies(c skitter.Crawler) (*cookies, error) {
	return &cookies{crawler: c, useJar: c.Settings().Bool("COOKIES_ENABLED"), debug: c.Settings().Bool("COOKIES_DEBUG")}, nil
}

func (m *cookies) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	if !m.useJar || r.DontMergeCookies || !isWeb(r.URL) {
		addCookies(r.Header, ownCookies(r))
		return next(ctx, r)
	}
	jar := m.crawler.Cookies(cmp.Or(r.Jar, r.Session))
	for name, value := range r.Cookies {
		if err := jar.Set(r.URL, &http.Cookie{Name: name, Value: value, Secure: isTLS(r.URL)}); err != nil {
			return nil, fmt.Errorf("the request's cookies: %w", err)
		}
	}
	addCookies(r.Header, jar.Header(r.URL))
	if m.debug {
		m.log("sending cookies", r, cookiePairs(r.Header["Cookie"]...))
	}
	resp, err := next(ctx, r)
	if err != nil {
		return nil, err
	}
	if !resp.Rendered { // the browser has stored them, and its scripts may have changed them since
		jar.Store(r.URL, resp.Header["Set-Cookie"])
	}
	if m.debug {
		m.log("received cookies", r, resp.Header["Set-Cookie"])
	}
	return resp, nil
}

// log leaves the values out: they are as good as passwords.
func (m *cookies) log(message string, r *skitter.Request, pairs []string) {
	if len(pairs) == 0 {
		return
	}
	names := make([]string, len(pairs))
	for i, pair := range pairs {
		names[i] = cookieName(pair)
	}
	m.crawler.Logger().Info(message, "names", strings.Join(names, " "), "session", r.Session, "url", r.RedactedURL())
}

// ownCookies returns the request's Cookies as a header's value.
func ownCookies(r *skitter.Request) string {
	if len(r.Cookies) == 0 {
		return ""
	}
	pairs := slices.Sorted(maps.Keys(r.Cookies))
	for i, name := range pairs {
		pairs[i] = name + "=" + r.Cookies[name]
	}
	return strings.Join(pairs, "; ")
}

// addCookies adds to a Cookie header that was set by hand, whose names win.
func addCookies(header http.Header, more string) {
	if more == "" {
		return
	}
	if byHand := cookiePairs(header["Cookie"]...); len(byHand) > 0 {
		others := slices.DeleteFunc(cookiePairs(more), func(pair string) bool {
			return slices.ContainsFunc(byHand, func(own string) bool { return cookieName(own) == cookieName(pair) })
		})
		more = strings.Join(append(byHand, others...), "; ")
	}
	header["Cookie"] = []string{more}
}

func cookiePairs(lines ...string) (pairs []string) {
	for _, line := range lines {
		for pair := range strings.SplitSeq(line, ";") {
			if pair = strings.TrimSpace(pair); pair != "" {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

// cookieName is "" for a cookie that is all value.
func cookieName(pair string) string {
	pair, _, _ = strings.Cut(pair, ";")
	if name, _, named := strings.Cut(pair, "="); named {
		return strings.TrimSpace(name)
	}
	return ""
}
