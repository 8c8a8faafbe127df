package render

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"
)

// words joins runs of text. While there is only one, it copies nothing.
type words struct {
	only   string
	joined strings.Builder
	gap    bool
}

func (w *words) Len() int { return max(len(w.only), w.joined.Len()) }

func (w *words) String() string {
	if w.joined.Len() == 0 {
		return w.only
	}
	return w.joined.String()
}

func (w *words) add(text string) {
	for text != "" {
		if size := spaceSize(text); size > 0 {
			w.gap, text = true, text[size:]
			continue
		}
		if size := invisibleSize(text, 0); size > 0 {
			text = text[size:]
			continue
		}
		size := runSize(text)
		w.addRun(text[:size])
		text = text[size:]
	}
}

// spaceSize returns the length of the whitespace character that s starts with, or 0.
func spaceSize(s string) int {
	switch c := s[0]; {
	case c == ' ' || '\t' <= c && c <= '\r':
		return 1
	case c == 0xc2 || 0xe1 <= c && c <= 0xe3: // all other spaces start with one of these
		if r, size := utf8.DecodeRuneInString(s); unicode.IsSpace(r) {
			return size
		}
	}
	return 0
}

// invisibleSize returns the length of the character at s[i] if it only guides line breaks
// or the direction of text, or else 0.
func invisibleSize(s string, i int) int {
	if c := s[i]; c != 0xc2 && c != 0xd8 && c != 0xe2 && c != 0xef {
		return 0
	}
	switch r, size := utf8.DecodeRuneInString(s[i:]); {
	case r == '\u00ad', r == '\u200b', r == '\u2060', r == '\ufeff', unicode.Is(unicode.Bidi_Control, r):
		return size
	case r == '\u200c', r == '\u200d':
		// These joiners are part of the spelling in Arabic script, Indian scripts and emoji.
		if before, _ := utf8.DecodeLastRuneInString(s[:i]); i == 0 || before < '\u0600' || unicode.IsSpace(before) {
			return size
		}
	}
	return 0
}

// runSize returns the length of the words at the start of s that single spaces already separate.
func runSize(s string) int {
	for i := 0; i < len(s); i++ {
		for i+8 <= len(s) && isPlain(binary.LittleEndian.Uint64([]byte(s[i:i+8]))) {
			i += 7 // the eighth may be the first of two spaces
		}
		if invisibleSize(s, i) > 0 || spaceSize(s[i:]) > 0 && (s[i] != ' ' || i+1 == len(s) || spaceSize(s[i+1:]) > 0 || invisibleSize(s, i+1) > 0) {
			return i
		}
	}
	return len(s)
}

// isPlain reports whether eight bytes are printable ASCII without two spaces in a row.
func isPlain(bytes uint64) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	control, space := ^(bytes + (0x80-' ')*ones), ^(bytes + (0x80-'!')*ones)
	return (bytes|control|space&(space>>8))&tops == 0
}

func (w *words) addRun(run string) {
	if w.only == "" {
		w.only = run
	} else {
		if w.joined.Len() == 0 {
			w.joined.Grow(len(w.only) + len(run) + 64)
			w.joined.WriteString(w.only)
		}
		if w.gap {
			w.joined.WriteByte(' ')
		}
		w.joined.WriteString(run)
	}
	w.gap = false
}
