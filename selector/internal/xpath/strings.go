package xpath

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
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

// translation maps characters to others, or to -1 to drop them.
type translation struct {
	from, to string
	ascii    [utf8.RuneSelf]rune
	other    map[rune]rune
}

func newTranslation(from, to string) *translation {
	t, old, replacements := &translation{from: from, to: to, other: map[rune]rune{}}, []rune(from), []rune(to)
	for r := range t.ascii {
		t.ascii[r] = rune(r)
	}
	for i, r := range slices.Backward(old) { // the first mention wins
		replacement := rune(-1)
		if i < len(replacements) {
			replacement = replacements[i]
		}
		if r < utf8.RuneSelf {
			t.ascii[r] = replacement
		} else {
			t.other[r] = replacement
		}
	}
	return t
}

func (t *translation) apply(r rune) rune {
	if r < utf8.RuneSelf {
		return t.ascii[r]
	}
	if replacement, ok := t.other[r]; ok {
		return replacement
	}
	return r
}

// translate keeps its table from node to node: it is how XPath 1.0 changes case.
func translate(c call) string {
	text, from, to := c.string(0), c.string(1), c.string(2)
	last := &c.e.translations[c.slot]
	if *last == nil || (*last).from != from || (*last).to != to {
		*last = newTranslation(from, to)
	}
	return strings.Map((*last).apply, text)
}
