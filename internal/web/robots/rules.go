package robots

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/web/weburl"
)

// Rules are what a file asks of one crawler. They are safe for concurrent use,
// and the zero value allows everything.
type Rules struct {
	rules []rule // by precedence
	delay time.Duration
}

// CrawlDelay returns the wait between requests that the file asks for, at most
// a day, or zero.
func (r *Rules) CrawlDelay() time.Duration { return r.delay }

// Allows reports whether the serialised url may be fetched. The longest rule
// that matches decides, and Allow wins a tie. /robots.txt is always allowed.
func (r *Rules) Allows(url string) bool {
	if len(r.rules) == 0 {
		return true
	}
	target := normalize(weburl.Target(url))
	if target == "/robots.txt" {
		return true
	}
	loose := loosenQuery(target)
	for i := range r.rules {
		rule, subject := &r.rules[i], target
		if rule.hasQuery {
			subject = loose
		}
		if rule.matches(subject) {
			return rule.allow
		}
	}
	return true
}

type rule struct {
	pattern  string // normalised, so that every * is a wildcard; without the final $
	length   int
	anchored bool
	hasQuery bool
	allow    bool
}

func newRule(value string, allow bool) rule {
	value, anchored := strings.CutSuffix(value, "$")
	literals := strings.Split(value, "*")
	for i, literal := range literals {
		literals[i] = normalize(literal)
	}
	pattern := strings.Join(literals, "*")
	length := len(pattern)
	if anchored {
		length++
	}
	// Cloning keeps the rule from holding the whole file in memory.
	return rule{strings.Clone(loosenQuery(pattern)), length, anchored, strings.Contains(pattern, "?"), allow}
}

func byPrecedence(a, b rule) int {
	if a.length != b.length || a.allow == b.allow {
		return cmp.Compare(b.length, a.length)
	}
	if a.allow {
		return -1
	}
	return 1
}

// matches never backtracks: the earliest place for each literal leaves the most
// room for those after it.
func (r *rule) matches(target string) bool {
	literal, pattern, wild := strings.Cut(r.pattern, "*")
	target, ok := strings.CutPrefix(target, literal)
	if !wild {
		return ok && (!r.anchored || target == "")
	}
	for ok && wild {
		literal, pattern, wild = strings.Cut(pattern, "*")
		if !wild && r.anchored {
			return strings.HasSuffix(target, literal)
		}
		_, target, ok = strings.Cut(target, literal)
	}
	return ok
}

// normalize gives each octet one spelling, so that a rule and a URL compare as
// text: unreserved ones bare, delimiters as written, all else escaped. That
// includes * and $, which a rule must escape to mean them literally.
func normalize(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return !isUnreserved(r) && !isDelimiter(r) }) {
		return s
	}
	const hex = "0123456789ABCDEF"
	var normal strings.Builder
	for i := 0; i < len(s); i++ {
		c, escaped := s[i], false
		if c == '%' && i+2 < len(s) {
			if decoded, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escaped, i = byte(decoded), true, i+2
			}
		}
		if isUnreserved(rune(c)) || !escaped && isDelimiter(rune(c)) {
			normal.WriteByte(c)
		} else {
			normal.Write([]byte{'%', hex[c>>4], hex[c&15]})
		}
	}
	return normal.String()
}

var urlPunctuation = strings.NewReplacer("%3A", ":", "%2F", "/")

// loosenQuery makes "?to=https://a" equal "?to=https%3A%2F%2Fa", as the examples
// in section 2.2.2 of the RFC do.
func loosenQuery(s string) string {
	path, query, _ := strings.Cut(s, "?")
	if !strings.Contains(query, "%") {
		return s
	}
	return path + "?" + urlPunctuation.Replace(query)
}

func isUnreserved(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || isDigit(r) || r == '-' || r == '.' || r == '_' || r == '~'
}

func isDelimiter(r rune) bool { return strings.ContainsRune("/?=&:@!()+,;[]", r) }
