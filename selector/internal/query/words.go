package query

import "strings"

// IsSpace reports whether c is ASCII whitespace, as HTML and CSS define it.
func IsSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }

// Lower returns s with its ASCII letters, and no others, in lower case.
func Lower(s string) string {
	var lower []byte
	for i := range len(s) {
		if 'A' <= s[i] && s[i] <= 'Z' {
			if lower == nil {
				lower = []byte(s)
			}
			lower[i] += 'a' - 'A'
		}
	}
	if lower == nil {
		return s
	}
	return string(lower)
}

// HasWord reports whether word is an entry of list, which whitespace separates.
func HasWord(list, word string) bool {
	for start := 0; start+len(word) <= len(list) && word != ""; {
		end := start
		for end < len(list) && !IsSpace(list[end]) {
			end++
		}
		if list[start:end] == word {
			return true
		}
		start = end + 1
	}
	return false
}

// HasSubtag reports whether tag is prefix, or begins with prefix and a hyphen.
func HasSubtag(tag, prefix string) bool {
	rest, ok := strings.CutPrefix(tag, prefix)
	return ok && (rest == "" || rest[0] == '-')
}
