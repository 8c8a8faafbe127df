package cookies

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/skitter/skitter/internal/web/weburl"
)

type cookie struct {
	record
	lastUse uint64
}

// A record is the part of a cookie that is saved.
type record struct {
	Name     octets        `json:"name"`
	Value    octets        `json:"value"`
	Domain   string        `json:"domain"`
	Path     octets        `json:"path"`
	Expires  int64         `json:"expires,omitempty"` // Unix seconds; zero for a session cookie
	HostOnly bool          `json:"host_only,omitempty"`
	Secure   bool          `json:"secure,omitempty"`
	HTTPOnly bool          `json:"http_only,omitempty"`
	SameSite http.SameSite `json:"same_site,omitempty"`
}

// A cookieURL is the parts of a URL that decide which cookies it gets.
type cookieURL struct {
	host, site, path string
	secure           bool
}

func parseURL(url string) (p cookieURL, ok bool) {
	switch weburl.Scheme(url) {
	case "https", "wss":
		p.secure = true
	case "http", "ws":
	default:
		return p, false
	}
	p.host = strings.TrimSuffix(weburl.Host(url), ".")
	if p.host == "" {
		return p, false
	}
	p.path, _, _ = strings.Cut(weburl.Target(url), "?")
	p.site = p.host
	// Browsers count this machine as secure, even over plain HTTP.
	if last := p.host[len(p.host)-1]; last == ']' || isDigit(last) {
		if address, err := netip.ParseAddr(strings.Trim(p.host, "[]")); err == nil {
			p.secure = p.secure || address.IsLoopback()
			return p, true
		}
	}
	p.secure = p.secure || weburl.InDomain(p.host, "localhost")
	if site, err := publicsuffix.EffectiveTLDPlusOne(p.host); err == nil {
		p.site = site
	}
	return p, true
}

func (c *cookie) goesTo(p cookieURL) bool {
	return (p.secure || !c.Secure) && inPath(p.path, string(c.Path)) &&
		(p.host == c.Domain || !c.HostOnly && weburl.InDomain(p.host, c.Domain))
}

func inPath(path, scope string) bool {
	below, ok := strings.CutPrefix(path, scope)
	return ok && (below == "" || below[0] == '/' || strings.HasSuffix(scope, "/"))
}

func (c *cookie) replaces(old *cookie) bool {
	return c.Name == old.Name && c.Domain == old.Domain && c.HostOnly == old.HostOnly && c.Path == old.Path
}

func (c *cookie) expired(now int64) bool { return c.Expires != 0 && c.Expires <= now }

// expireAt takes Unix seconds. It never stores zero, which would mean a session cookie.
func (c *cookie) expireAt(when, now int64) { c.Expires = min(max(when, 1), now+maxLifetime) }

// footprint estimates the memory that c takes, including its share of the site's.
func (c *cookie) footprint() int64 {
	const overhead = 256
	return int64(overhead + len(c.Name) + len(c.Value) + len(c.Domain) + len(c.Path))
}

// scope sets the hosts that c goes to, from its Domain attribute. It reports
// whether a page at p may set such a cookie.
func (c *cookie) scope(domain string, p cookieURL) bool {
	if domain == "" {
		c.Domain, c.HostOnly = strings.Clone(p.host), true
		return true
	}
	c.Domain = strings.Clone(strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(domain, "."), ".")))
	if c.Domain == p.host {
		// An address or a public suffix has no subdomains to share with.
		suffix, _ := publicsuffix.PublicSuffix(p.host)
		_, err := netip.ParseAddr(strings.Trim(p.host, "[]"))
		c.HostOnly = suffix == p.host || err == nil
	}
	return weburl.InDomain(p.host, c.Domain) && weburl.InDomain(c.Domain, p.site)
}

// check says why c cannot be sent in a header. It never quotes the value.
func (c *cookie) check() error {
	switch size := len(c.Name) + len(c.Value); {
	case size == 0:
		return errors.New("it has neither name nor value")
	case size > maxCookieSize:
		return fmt.Errorf("its name and value are %d bytes, over the limit of %d", size, maxCookieSize)
	case len(c.Path) > maxAttributeSize:
		return fmt.Errorf("its path is over %d bytes", maxAttributeSize)
	case strings.ContainsAny(string(c.Name), "=;") || hasControl(string(c.Name)):
		return errors.New(`its name has "=", ";" or a control character; give the name alone`)
	case strings.Contains(string(c.Value), ";") || hasControl(string(c.Value)):
		return errors.New(`its value has ";" or a control character; set each cookie on its own, or percent-encode the value`)
	}
	return nil
}

func hasControl(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7F })
}

func fromHTTP(from *http.Cookie, p cookieURL, now int64) (*cookie, error) {
	c := &cookie{record: record{
		Name: octets(from.Name), Value: octets(from.Value), Path: octets(from.Path),
		Secure: from.Secure, HTTPOnly: from.HttpOnly, SameSite: from.SameSite,
	}}
	if from.Quoted {
		c.Value = `"` + c.Value + `"`
	}
	if !strings.HasPrefix(from.Path, "/") {
		c.Path = "/" + c.Path
	}
	switch {
	case from.MaxAge != 0:
		c.expireAt(now+int64(min(from.MaxAge, maxLifetime)), now)
	case !from.Expires.IsZero():
		c.expireAt(from.Expires.Unix(), now)
	}
	domain := from.Domain
	if domain != "" {
		var err error
		if domain, err = weburl.NormalizeDomain(domain); err != nil {
			return nil, err
		}
		if domain == p.host && from.Domain[0] != '.' {
			domain = ""
		}
	}
	if !c.scope(domain, p) {
		return nil, fmt.Errorf("its domain %q must be that host or a parent of it within %s", from.Domain, p.site)
	}
	return c, c.check()
}

func (c *cookie) toHTTP() *http.Cookie {
	to := &http.Cookie{
		Name: string(c.Name), Value: string(c.Value), Domain: c.Domain, Path: string(c.Path),
		Secure: c.Secure, HttpOnly: c.HTTPOnly, SameSite: c.SameSite,
	}
	if !c.HostOnly {
		to.Domain = "." + c.Domain
	}
	if c.Expires != 0 {
		to.Expires = time.Unix(c.Expires, 0).UTC()
	}
	return to
}
