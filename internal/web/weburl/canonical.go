package weburl

import (
	"bytes"
	"slices"
	"strings"
)

// AppendCanonical appends the form of url that all spellings of one request
// share. It has no fragment, spells each escape one way, and sorts the query's
// parameters, which & or ; separates, by name. The values of a repeated parameter
// keep their order, since it may have meaning. The result is for comparing and
// hashing; the URL to request is the one that the page wrote.
func AppendCanonical(dst []byte, url string) []byte {
	url, query, _ := strings.Cut(WithoutFragment(url), "?")
	_, _, path := authority(url)
	dst = appendCanonicalPath(append(dst, url[:path]...), url[path:])
	if query == "" {
		return dst
	}
	return appendCanonicalQuery(dst, query, false)
}

// WithSortedValues returns url with a canonical query in which the values of a
// repeated parameter are sorted too.
func WithSortedValues(url string) string {
	bare := WithoutFragment(url)
	start, query, _ := strings.Cut(bare, "?")
	return string(appendCanonicalQuery([]byte(start), query, true)) + url[len(bare):]
}

func appendCanonicalPath(dst []byte, path string) []byte {
	for {
		n := canonicalPathBytes.span(path)
		dst, path = append(dst, path[:n]...), path[n:]
		if path == "" {
			return dst
		}
		c, escaped := escapeAt(path)
		switch {
		case !escaped && path[0] == '%':
			dst, path = append(dst, '%'), path[1:]
		case !escaped:
			dst, path = appendEscape(dst, path[0]), path[1:]
		case c != '/' && canonicalPathBytes.has(c):
			dst, path = append(dst, c), path[3:]
		default:
			dst, path = appendEscape(dst, c), path[3:]
		}
	}
}

// appendCanonicalQuery respells the parameters in a scratch buffer, which for
// an ordinary query stays on the stack, then appends them in order.
func appendCanonicalQuery(dst []byte, query string, sortValues bool) []byte {
	type param struct{ start, equals, end int }
	text, params := make([]byte, 0, 256), make([]param, 0, 16)
	for query != "" {
		end := 0
		for end < len(query) && query[end] != '&' && query[end] != ';' {
			end++
		}
		if end > 0 {
			name, value, _ := strings.Cut(query[:end], "=")
			start := len(text)
			text = appendFormEscaped(text, name)
			equals := len(text)
			text = appendFormEscaped(append(text, '='), value)
			params = append(params, param{start, equals, len(text)})
		}
		query = query[min(end+1, len(query)):]
	}
	slices.SortFunc(params, func(a, b param) int {
		if byName := bytes.Compare(text[a.start:a.equals], text[b.start:b.equals]); byName != 0 {
			return byName
		}
		if sortValues {
			return bytes.Compare(text[a.equals:a.end], text[b.equals:b.end])
		}
		return a.start - b.start
	})
	separator := byte('?')
	for _, p := range params {
		dst, separator = append(append(dst, separator), text[p.start:p.end]...), '&'
	}
	return dst
}

func appendFormEscaped(dst []byte, s string) []byte {
	for s != "" {
		c, size := s[0], 1
		if c == '+' {
			c = ' '
		} else if decoded, ok := escapeAt(s); ok {
			c, size = decoded, 3
		}
		switch s = s[size:]; {
		case unreservedBytes.has(c):
			dst = append(dst, c)
		case c == ' ':
			dst = append(dst, '+')
		default:
			dst = appendEscape(dst, c)
		}
	}
	return dst
}
