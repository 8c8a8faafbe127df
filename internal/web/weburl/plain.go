package weburl

import (
	"bytes"
	"net/netip"
	"strconv"
	"strings"
)

// The full parser takes microseconds and dozens of allocations a link. This
// file resolves ordinary links in one pass and declines whatever else it meets.
// Its answers must equal the full parser's: FuzzPlainPath checks that.

// resolvePlain allocates once, or not at all if href is already serialised.
func (b *Base) resolvePlain(href string) (url string, ok bool) {
	var stack [512]byte
	buf, root := stack[:0], b.root
	scheme, rest := cutScheme(href)
	switch {
	case scheme == "mailto" || scheme == "javascript" || scheme == "tel" || scheme == "data":
		return href, isPlainOpaque(rest)
	case scheme != "" || strings.HasPrefix(rest, "//"):
		if scheme == "" {
			scheme = Scheme(b.url)
		}
		n := plainAuthority(scheme, rest)
		if n == 0 {
			return "", false
		}
		buf = append(append(append(buf, scheme...), ':'), rest[:n]...)
		root = len(buf)
		buf, rest = append(buf, '/'), strings.TrimPrefix(rest[n:], "/")
	case root == 0:
		return "", false
	case rest == "" || rest[0] == '#':
		buf = append(buf, b.url...)
	case rest[0] == '?':
		buf = append(buf, b.url[:b.pathEnd]...)
	case rest[0] == '/':
		buf, rest = append(buf, b.url[:root+1]...), rest[1:]
	default:
		buf = append(buf, b.url[:b.dirEnd]...)
	}
	if buf, rest, ok = appendPath(buf, root, rest); !ok {
		return "", false
	}
	if rest != "" {
		query := WithoutFragment(rest)
		buf = fragmentBytes.appendEscaped(queryBytes.appendEscaped(buf, query), rest[len(query):])
	}
	if string(buf) == href {
		return href, true
	}
	return string(buf), true
}

// appendPath appends the path at the start of s to the URL in buf, whose own
// path starts at root, and returns the query and fragment that remain.
func appendPath(buf []byte, root int, s string) (_ []byte, rest string, ok bool) {
	for start := len(buf); ; {
		n := segmentBytes.span(s)
		buf, s = append(buf, s[:n]...), s[n:]
		last := s == "" || s[0] == '?' || s[0] == '#'
		if !last && s[0] != '/' {
			if s[0] == '\\' || isBreak(s[0]) {
				return nil, "", false
			}
			buf, s = appendEscape(buf, s[0]), s[1:]
			continue
		}
		switch segment := buf[start:]; {
		case string(segment) == ".":
			buf = buf[:start]
		case string(segment) == "..":
			buf = buf[:max(root, bytes.LastIndexByte(buf[:start-1], '/'))+1]
		case mayBeEscapedDots(segment):
			return nil, "", false
		case !last:
			buf = append(buf, '/')
		}
		if last {
			return buf, s, true
		}
		s, start = s[1:], len(buf)
	}
}

func mayBeEscapedDots(segment []byte) bool {
	if len(segment) > 0 && segment[0] == '.' {
		segment = segment[1:]
	}
	return len(segment) >= 3 && segment[0] == '%' && segment[1] == '2' && segment[2]|0x20 == 'e'
}

// plainAuthority returns the length of the "//host:port" that starts s, or zero
// unless scheme is http(s) and the authority is already in serialised form.
func plainAuthority(scheme, s string) int {
	if scheme != "http" && scheme != "https" || !strings.HasPrefix(s, "//") {
		return 0
	}
	n := plainHost(s[2:])
	if n == 0 {
		return 0
	}
	n += 2
	if n < len(s) && s[n] == ':' {
		port := s[n+1:]
		port = port[:hostBytes.span(port)]
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || port[0] == '0' || scheme == "http" && number == 80 || scheme == "https" && number == 443 {
			return 0
		}
		n += 1 + len(port)
	}
	if n < len(s) && s[n] != '/' && s[n] != '?' && s[n] != '#' {
		return 0
	}
	return n
}

// plainHost returns the length of the lower-case ASCII name or dotted IPv4
// address that starts s, or zero.
func plainHost(s string) int {
	const longestName = 253
	for start := 0; ; {
		end := start + hostBytes.span(s[start:])
		label := s[start:end]
		if label == "" || end > longestName || strings.HasPrefix(label, "xn--") {
			return 0
		}
		if end < len(s) && s[end] == '.' {
			start = end + 1
			continue
		}
		if isDigit(label[0]) {
			if _, err := netip.ParseAddr(s[:end]); err != nil {
				return 0
			}
		}
		return end
	}
}

// isPlainOpaque reports whether s, after a scheme such as mailto, serialises as itself.
func isPlainOpaque(s string) bool {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '?' || c == '#' {
			return false
		}
	}
	return !strings.HasPrefix(s, "/")
}
