package autocrawl

import (
	"path"
	"strings"

	"github.com/skitter/skitter/internal/web/weburl"
)

// A scope is the part of a site that a crawl covers, as in "example.com/docs/".
// Every request carries it, since it depends on where the first was redirected.
type scope string

// scopeOf returns the scope for a first URL that led to final. It is the folder
// that the URL names, if it names one, and otherwise the whole site.
func scopeOf(typed, final string) scope {
	typed, _ = weburl.Parse(typed) // it has been downloaded
	typedPath, _, _ := strings.Cut(weburl.Target(typed), "?")
	folder, file := path.Split(typedPath)
	site := scope(address(final)).site()
	for _, candidate := range []string{typedPath + "/", folder} {
		within := site + scope(candidate[1:])
		if within.has(final) && strings.HasPrefix(weburl.Target(final), candidate) && (candidate != folder || file == "" || file == "index.html") {
			return within
		}
	}
	return site
}

// address returns a URL without what does not tell sites apart: the scheme, a login and "www.".
func address(url string) string {
	_, rest, _ := strings.Cut(weburl.WithoutCredentials(url), "://")
	return strings.TrimPrefix(rest, "www.")
}

func (s scope) has(url string) bool { return strings.HasPrefix(address(url), string(s)) }

func (s scope) site() scope {
	host, _, _ := strings.Cut(string(s), "/")
	return scope(host + "/")
}
