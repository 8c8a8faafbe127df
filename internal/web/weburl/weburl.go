// Package weburl reads URLs as browsers do, by the WHATWG URL Standard. It works only on
// strings, and never looks a name up.
//
// A URL is a plain string in the standard's serialised form, as Parse and
// Base.Resolve return it. The other functions expect that form and mostly
// return slices of it.
package weburl

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	urlerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

const (
	// MaxLength is the longest URL in bytes, before or after escaping. Servers
	// commonly refuse a quarter of it.
	MaxLength = 32 << 10
	// maxDataLength applies instead to a data: URL, which holds a whole file.
	maxDataLength = 2 << 20
	// maxAuthority bounds the credentials, host and port, on which the full
	// parser spends quadratic time.
	maxAuthority = 4 << 10
)

// ErrTooLong is wrapped by the error for a URL over MaxLength (2 MiB for data:),
// or with over 4 KiB of credentials and host.
var ErrTooLong = errors.New("too long")

// Parse returns the absolute URL raw in serialised form. Its errors never quote
// credentials.
func Parse(raw string) (string, error) {
	var none Base
	return none.Resolve(raw)
}

// A Base resolves the links of one page. It is safe for concurrent use.
type Base struct {
	url string // without its fragment; empty if there is no base
	enc encoding.Encoding

	// For an http(s) base, the offsets in url of the path's first slash, of the
	// byte after its last one, and of its end. Otherwise zero.
	root, dirEnd, pathEnd int
}

// NewBase returns the base for a page at url, written in enc (nil for UTF-8).
// If url is invalid, only absolute links resolve.
func NewBase(url string, enc encoding.Encoding) *Base {
	url, _ = Parse(url)
	b := &Base{url: WithoutFragment(url), enc: queryEncoding(enc)}
	if scheme := Scheme(url); scheme == "http" || scheme == "https" {
		_, _, b.root = authority(b.url)
		path, _, _ := strings.Cut(b.url, "?")
		b.dirEnd, b.pathEnd = strings.LastIndexByte(path, '/')+1, len(path)
	}
	return b
}

// Resolve returns the URL that href leads to, with its fragment. The query is
// escaped in the page's encoding and all else in UTF-8. Bytes that are not
// UTF-8, as a Location header may hold, are escaped as they are.
func (b *Base) Resolve(href string) (string, error) {
	href = trim(href)
	if err := checkLength(href); err != nil {
		return "", err
	}
	if b.enc != nil {
		href = b.encodeQuery(href)
	}
	url, ok := b.resolvePlain(href)
	if !ok {
		var err error
		if url, err = b.resolveFully(href); err != nil {
			return "", err
		}
	}
	if err := checkLength(url); err != nil {
		return "", err
	}
	return url, nil
}

func (b *Base) resolveFully(href string) (string, error) {
	href = escapeInvalidUTF8(dropBreaks(href))
	if authorityLength(href) > maxAuthority {
		return "", invalid(href, fmt.Errorf("%w: its host and credentials are over %d bytes", ErrTooLong, maxAuthority))
	}
	// A parsed base cannot be kept: resolving against one writes to it.
	url, err := whatwg.ParseRef(b.url, href)
	if err == nil {
		return url.Href(false), nil
	}
	kind := urlerrors.Type(err)
	if kind == urlerrors.MissingSchemeNonRelativeURL && b.url == "" {
		return "", invalid(href, errors.New("it has no scheme; start it with https:// or http://"))
	}
	// The library's own message quotes the whole URL, password and all.
	return "", invalid(href, errors.New(string(kind)))
}

func checkLength(url string) error {
	if len(url) <= MaxLength {
		return nil
	}
	limit := MaxLength
	if strings.EqualFold(Scheme(url), "data") {
		limit = maxDataLength
	}
	if len(url) <= limit {
		return nil
	}
	return invalid(url, fmt.Errorf("%w: %d bytes, over the limit of %d", ErrTooLong, len(url), limit))
}

// invalid quotes the start of href. Where credentials end in a broken URL is
// anyone's guess, so all before the last @ is hidden.
func invalid(href string, cause error) error {
	if at := strings.LastIndexByte(href, '@'); at >= 0 {
		kept := 0
		if slashes := strings.Index(href[:at], "://"); slashes >= 0 {
			kept = slashes + len("://")
		}
		href = href[:kept] + mask + href[at:]
	}
	href = Redacted(href)
	if shown := 200; len(href) > shown {
		href = href[:shown] + "…"
	}
	return fmt.Errorf("invalid URL %q: %w", href, cause)
}

// authorityLength measures what the full parser may take for an authority.
func authorityLength(href string) int {
	scheme, rest := cutScheme(href)
	afterSlashes := strings.TrimLeft(rest, `/\`)
	if len(rest)-len(afterSlashes) < 2 && !isSpecial(strings.ToLower(scheme)) {
		return 0
	}
	if end := strings.IndexAny(afterSlashes, "/?#"); end >= 0 {
		return end
	}
	return len(afterSlashes)
}

// isSpecial reports whether the standard gives scheme a host and a path of segments.
func isSpecial(scheme string) bool {
	switch scheme {
	case "http", "https", "ws", "wss", "ftp", "file":
		return true
	}
	return false
}

// trim drops leading and trailing spaces and control characters.
func trim(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

var breaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")

func dropBreaks(s string) string { return breaks.Replace(s) }

func escapeInvalidUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var escaped []byte
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			escaped = appendEscape(escaped, s[0])
		} else {
			escaped = append(escaped, s[:size]...)
		}
		s = s[size:]
	}
	return string(escaped)
}
