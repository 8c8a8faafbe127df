package remote

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/skitter/skitter/internal/base/errkind"
)

var (
	// A scheme has two letters or more, so that C:\items.csv is a path.
	schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+]+):(//)?`)
)

// Scheme returns uri's scheme in lower case, or "" if uri is a path. Without "//" after
// it, a prefix is a scheme only if it is "file", a store's, or one that known accepts.
func Scheme(uri string, known func(scheme string) bool) string {
	m := schemePrefix.FindStringSubmatch(uri)
	if m == nil {
		return ""
	}
	scheme := strings.ToLower(m[1])
	if m[2] != "" || scheme == "file" || stores[scheme] != nil || known(scheme) {
		return scheme
	}
	return ""
}

// FilePath returns the path of a file: URL, its parameters untouched.
func FilePath(uri string) (string, error) {
	rest := uri[len("file:"):]
	if after, ok := strings.CutPrefix(rest, "//"); ok {
		rest = strings.TrimPrefix(after, "localhost")
		if !strings.HasPrefix(rest, "/") {
			return "", errkind.Invalid.Errorf("a file: URL has three slashes, as in file:///data/items.csv; or give a plain path")
		}
	}
	if len(rest) > 2 && rest[0] == '/' && rest[2] == ':' {
		rest = rest[1:] // file:///C:/items.csv
	}
	if decoded, err := url.PathUnescape(strings.ReplaceAll(rest, "%(", "%25(")); err == nil {
		rest = decoded
	}
	return rest, nil
}

// ParseURL parses the URL of a service. Its error never shows a password.
func ParseURL(uri string) (*url.URL, error) {
	u, err := url.Parse(uri)
	if err != nil {
		// The parser's own message quotes the URL, and so a password.
		return nil, errkind.Invalid.Errorf("not a valid URL; check its port, and write / ? # @ and %% in a password as %%2F %%3F %%23 %%40 and %%25")
	}
	if u.Scheme == "http" || u.Scheme == "https" {
		return u, nil // whose query is its server's to read
	}
	return u, CheckParameters(u)
}

// CheckParameters refuses a service's URL of which a part would be overlooked:
// [url.URL.Query] skips what it cannot read, and nothing reads a fragment.
func CheckParameters(u *url.URL) error {
	if _, err := url.ParseQuery(u.RawQuery); err != nil || u.Fragment != "" {
		return errkind.Invalid.Errorf("its parameters are written like ?a=1&b=2; write ; # and %% in the URL as %%3B %%23 and %%25")
	}
	return nil
}
