package weburl

// A byteSet is one bit of the table sets.
type byteSet uint8

const (
	// The bytes that the standard leaves unescaped in each part of an http(s) URL.
	segmentBytes byteSet = 1 << iota
	queryBytes
	fragmentBytes

	schemeBytes
	hostBytes          // of a name that needs no mapping
	unreservedBytes    // by RFC 3986
	canonicalPathBytes // unescaped in a canonical path
)

var sets = func() (table [256]byteSet) {
	const (
		lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"
		alphanumeric   = lowerAndDigits + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
		unreserved     = alphanumeric + "-._~"
		anywhere       = unreserved + "!$&()*+,;=:@[]|"
	)
	for set, members := range map[byteSet]string{
		segmentBytes:       anywhere + "%^'",
		queryBytes:         anywhere + "%^/?\\`{}",
		fragmentBytes:      anywhere + "%^/?\\'{}#",
		schemeBytes:        alphanumeric + "+-.",
		hostBytes:          lowerAndDigits + "-_",
		unreservedBytes:    unreserved,
		canonicalPathBytes: anywhere + "'/",
	} {
		for _, c := range []byte(members) {
			table[c] |= set
		}
	}
	return table
}()

func (set byteSet) has(c byte) bool { return sets[c]&set != 0 }

// span returns the length of the longest prefix of s within set.
func (set byteSet) span(s string) int {
	for i := range len(s) {
		if !set.has(s[i]) {
			return i
		}
	}
	return len(s)
}

// appendEscaped appends s, escaping the bytes outside set and dropping tabs and
// line breaks.
func (set byteSet) appendEscaped(dst []byte, s string) []byte {
	for {
		n := set.span(s)
		dst = append(dst, s[:n]...)
		if n == len(s) {
			return dst
		}
		if !isBreak(s[n]) {
			dst = appendEscape(dst, s[n])
		}
		s = s[n+1:]
	}
}

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '%', hex[c>>4], hex[c&15])
}

// escapeAt decodes the percent escape at the start of s, if there is one.
func escapeAt(s string) (c byte, ok bool) {
	if len(s) < 3 || s[0] != '%' {
		return 0, false
	}
	for _, digit := range []byte{s[1], s[2]} {
		switch lower := digit | 0x20; {
		case isDigit(digit):
			c = c<<4 | (digit - '0')
		case 'a' <= lower && lower <= 'f':
			c = c<<4 | (lower - 'a' + 10)
		default:
			return 0, false
		}
	}
	return c, true
}

func isBreak(c byte) bool  { return c == '\t' || c == '\n' || c == '\r' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
