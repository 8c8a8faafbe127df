package xpath

import (
	"math"
	"strings"
)

func isSpaceRune(r rune) bool { return r <= ' ' && isSpace(byte(r)) }

func concat(c call) string {
	var text strings.Builder
	for i := range c.args {
		text.WriteString(c.string(i))
	}
	return text.String()
}

func substringBefore(c call) string {
	if before, _, found := strings.Cut(c.string(0), c.string(1)); found {
		return before
	}
	return ""
}

func substringAfter(c call) string {
	_, after, _ := strings.Cut(c.string(0), c.string(1))
	return after
}

// substring compares positions as floats, which gives NaN and the infinities their specified effect.
func substring(c call) string {
	text, first, end := c.string(0), round(c.number(1)), math.Inf(1)
	if len(c.args) > 2 {
		end = first + round(c.number(2))
	}
	start, position := -1, 0.0
	for i := range text {
		position++
		switch inside := position >= first && position < end; {
		case inside && start < 0:
			start = i
		case !inside && start >= 0:
			return text[start:i]
		}
	}
	if start < 0 {
		return ""
	}
	return text[start:]
}

func normalizeSpace(c call) string {
	text := strings.Trim(c.string(0), spaces)
	if !strings.Contains(text, "  ") && !strings.ContainsAny(text, "\t\r\n") {
		return text
	}
	return strings.Join(strings.FieldsFunc(text, isSpaceRune), " ")
}

func translate(c call) string {
	text, from, to := c.string(0), []rune(c.string(1)), []rune(c.string(2))
	table := make(map[rune]rune, len(from))
	for i := len(from) - 1; i >= 0; i-- { // the first mention wins
		if table[from[i]] = -1; i < len(to) {
			table[from[i]] = to[i]
		}
	}
	return strings.Map(func(r rune) rune {
		if other, ok := table[r]; ok {
			return other
		}
		return r
	}, text)
}
