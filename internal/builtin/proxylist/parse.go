package proxylist

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skitter/skitter/internal/base/capped"
	"github.com/skitter/skitter/internal/web/download"
)

// maxFileSize holds some hundred thousand proxies.
const maxFileSize = 16 << 20

const (
	schemePart  = `^(?P<scheme>\w+://)?`
	addressPart = `(?P<host>[\w.-]+|\[[[:xdigit:]:.]+\]):(?P<port>\d{1,5})`
)

// forms are the orders in which sellers write a proxy and its login. All but the
// first hold the password as it is, without percent-encoding.
var forms = []*regexp.Regexp{
	regexp.MustCompile(schemePart + `[^:]+(:.*)?@` + addressPart + `/?$`),
	regexp.MustCompile(schemePart + addressPart + `:(?P<user>[^:]+):(?P<password>.+)$`),
	regexp.MustCompile(schemePart + addressPart + `@(?P<user>[^:]+):(?P<password>.+)$`),
	regexp.MustCompile(schemePart + `(?P<user>[^:]+):(?P<password>.+):` + addressPart + `$`),
}

// comment needs a space before it, because a password may hold any of its signs.
var comment = regexp.MustCompile(`(^|[\s\p{Zs}])(#|//|;).*`)

// Add takes a proxy as a URL, as host:port, or in one of the sellers' forms.
func (l *List) Add(entry string) error {
	entry, err := toURL(strings.TrimSpace(entry))
	if err != nil {
		return err
	}
	name, err := download.CheckProxy(entry)
	if err != nil {
		return err
	}
	l.proxies = append(l.proxies, &Proxy{URL: entry, Name: name})
	return nil
}

// toURL rewrites a seller's form. With a password of digits, several forms may fit;
// the one whose host looks most like a host is taken.
func toURL(entry string) (string, error) {
	switch {
	case !strings.Contains(entry, ":"): // without a port, any word would pass for a host, even a title above the list
		return "", errors.New("the proxy needs a scheme or a port, as in http://host:3128")
	case strings.ContainsFunc(entry, unicode.IsSpace):
		return "", errors.New("the proxy holds a space; start a comment with #, or write a URL with %20 for a space in its password")
	}
	best, bestRank, tied := entry, -1, false
	for _, form := range forms {
		match := form.FindStringSubmatch(entry)
		if match == nil {
			continue
		}
		part := func(name string) string { return match[form.SubexpIndex(name)] }
		reading := entry
		if form.SubexpIndex("user") >= 0 {
			reading = part("scheme") + url.UserPassword(part("user"), part("password")).String() + "@" + part("host") + ":" + part("port")
		}
		switch rank := hostRank(part("host")); {
		case rank > bestRank:
			best, bestRank, tied = reading, rank, false
		case rank == bestRank && best != entry: // a URL wins a tie
			tied = true
		}
	}
	if tied {
		return "", errors.New("either end of the proxy could be its host and port; write it as http://user:password@host:port")
	}
	return best, nil
}

func hostRank(host string) int {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return 2
	}
	if strings.Contains(host, ".") || strings.EqualFold(host, "localhost") {
		return 1
	}
	return 0
}

// AddFile adds the proxy on each line. Empty lines and comments are skipped.
func (l *List) AddFile(path string) error {
	data, err := capped.Text(path, maxFileSize)
	if err != nil {
		return err
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return fmt.Errorf("%s is not UTF-8 text; save it as that", path)
	}
	text := strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(string(data))
	before := len(l.proxies)
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(comment.ReplaceAllString(line, ""))
		if line == "" {
			continue
		}
		if err := l.Add(line); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	if len(l.proxies) == before {
		return fmt.Errorf("%s lists no proxy", path)
	}
	return nil
}
