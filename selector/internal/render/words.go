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

// runSize returns the length of the words at the start of s that single spaces already separate.
func runSize(s string) int {
	for i := 0; i < len(s); i++ {
		for i+8 <= len(s) && isPlain(binary.LittleEndian.Uint64([]byte(s[i:i+8]))) {
			i += 7 // the eighth may be the first of two spaces
		}
		if spaceSize(s[i:]) > 0 && (s[i] != ' ' || i+1 == len(s) || spaceSize(s[i+1:]) > 0) {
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
