package cookies

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
)

var sameSites = map[string]http.SameSite{
	"lax": http.SameSiteLaxMode, "strict": http.SameSiteStrictMode, "none": http.SameSiteNoneMode,
}

// parse reads a Set-Cookie header and reports whether a page at from may set it.
// http.ParseSetCookie would refuse or alter many values that browsers keep.
func parse(line string, from cookieURL, now int64) (*cookie, bool) {
	pair, rest, _ := strings.Cut(line, ";")
	name, value, named := cutPair(pair)
	if !named {
		name, value = "", name
	}
	// Cloning keeps the cookie from holding the response's headers in memory.
	c := &cookie{record: record{Name: octets(strings.Clone(name)), Value: octets(strings.Clone(value))}}
	domain, path := c.readAttributes(rest, now)
	explicitRoot := path == "/"
	if !strings.HasPrefix(path, "/") {
		path = "/"
		if end := strings.LastIndexByte(from.path, '/'); end > 0 {
			path = from.path[:end]
		}
	}
	c.Path = octets(strings.Clone(path))
	return c, c.scope(domain, from) && c.check() == nil && !hasControl(rest) &&
		(from.secure || !c.Secure) && c.keepsPrefixPromise(explicitRoot)
}

// readAttributes applies the attributes that do not depend on the page's URL,
// and returns the two that do.
func (c *cookie) readAttributes(attributes string, now int64) (domain, path string) {
	hasMaxAge := false
	for attribute := range strings.SplitSeq(attributes, ";") {
		key, value, _ := cutPair(attribute)
		if len(value) > maxAttributeSize {
			continue
		}
		switch strings.ToLower(key) {
		case "expires":
			if when, ok := parseDate(value); ok && !hasMaxAge {
				c.expireAt(when.Unix(), now)
			}
		case "max-age":
			// Out of range, ParseInt returns the nearest value that fits.
			if seconds, err := strconv.ParseInt(value, 10, 32); !errors.Is(err, strconv.ErrSyntax) {
				c.expireAt(now+seconds, now)
				hasMaxAge = true
			}
		case "domain":
			domain = value
		case "path":
			path = value
		case "secure":
			c.Secure = true
		case "httponly":
			c.HTTPOnly = true
		case "samesite":
			c.SameSite = sameSites[strings.ToLower(value)]
		}
	}
	return domain, path
}

// keepsPrefixPromise checks the rules for cookies named __Secure-… and __Host-….
func (c *cookie) keepsPrefixPromise(explicitRoot bool) bool {
	sent := c.Name
	if sent == "" {
		sent = c.Value
	}
	switch prefix := strings.ToLower(string(sent)); {
	case strings.HasPrefix(prefix, "__secure-"):
		return c.Name != "" && c.Secure
	case strings.HasPrefix(prefix, "__host-"):
		return c.Name != "" && c.Secure && c.HostOnly && explicitRoot
	}
	return true
}

func cutPair(s string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(s, "=")
	return strings.Trim(key, " \t"), strings.Trim(value, " \t"), ok
}
