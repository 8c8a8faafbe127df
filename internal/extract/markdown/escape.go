package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// appendEscaped appends text with a backslash before each character that Markdown would read as markup.
func appendEscaped(out []byte, text string, startsLine bool) []byte {
	marker := -1
	if startsLine {
		marker = blockMarker(text)
	}
	for i := range len(text) {
		escape := i == marker
		switch text[i] {
		case '\\', '*', '`', '[', ']', '~':
			escape = true
		case '_':
			before, _ := utf8.DecodeLastRuneInString(text[:i])
			after, _ := utf8.DecodeRuneInString(text[i+1:])
			escape = !isAlphanumeric(before) || !isAlphanumeric(after)
		case '<':
			escape = i+1 == len(text) || text[i+1] != ' '
		case '&':
			name, _, closed := strings.Cut(text[i+1:min(i+34, len(text))], ";")
			escape = closed && !strings.Contains(name, " ")
		}
		if escape {
			out = append(out, '\\')
		}
		out = append(out, text[i])
	}
	return out
}

// blockMarker returns the index of the character that would make a line a heading,
// a quotation, a list item, a rule or part of a table. Otherwise it returns -1.
func blockMarker(text string) int {
	if strings.IndexByte("#>+=", text[0]) >= 0 {
		return 0
	}
	if rest := strings.TrimLeft(text, "|: "); strings.HasPrefix(rest, "-") {
		return len(text) - len(rest)
	}
	rest := strings.TrimLeft(text, "0123456789")
	if rest != text && rest != "" && (rest[0] == '.' || rest[0] == ')') && (len(rest) == 1 || rest[1] == ' ') {
		return len(text) - len(rest)
	}
	return -1
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// omitUnsafeEmphasis omits each emphasis whose asterisks would be shown as they
// are, as in `a**"b"**c`. See "flanking" in the CommonMark specification.
func (l *line) omitUnsafeEmphasis() {
	var outerEnd int // of the emphasis that is open
	for i := range l.pieces {
		p := &l.pieces[i]
		if p.kind != openPiece || !l.isEmphasis(i) {
			continue
		}
		before, after := l.beside(i, -1), l.beside(p.partner, +1)
		safe := (isGap(before) || l.isWordAt(i, +1)) && (isGap(after) || l.isWordAt(p.partner, -1))
		previous := i - 1
		for previous >= 0 && l.pieces[previous].omitted {
			previous--
		}
		touchesTilde := l.textOf(i) == struck && (before == '~' || l.beside(p.partner, -1) == '~')
		if touchesTilde || previous >= 0 && l.pieces[previous].kind == closePiece && l.isEmphasis(previous) {
			safe = false // the two would run together
		}
		if i < outerEnd && !unicode.IsSpace(before) && l.pieces[previous].kind != openPiece {
			safe = false // it could be taken for the end of the outer one
		}
		p.omitted, l.pieces[p.partner].omitted = !safe, !safe
		if safe {
			outerEnd = max(outerEnd, p.partner)
		}
	}
}

func (l *line) isEmphasis(i int) bool {
	first := l.bytesOf(i)[0]
	return l.pieces[i].kind >= openPiece && (first == '*' || first == '~')
}

// beside returns the character before (step -1) or after (step +1) a piece, looking past any emphasis.
func (l *line) beside(i, step int) rune {
	for i += step; i >= 0 && i < len(l.pieces); i += step {
		switch {
		case l.pieces[i].kind == codePiece:
			return '`'
		case l.isEmphasis(i):
		case step < 0:
			r, _ := utf8.DecodeLastRune(l.bytesOf(i))
			return r
		default:
			r, _ := utf8.DecodeRune(l.bytesOf(i))
			return r
		}
	}
	return ' '
}

// isWordAt reports whether a letter or digit directly touches that side of a piece.
func (l *line) isWordAt(i, step int) bool {
	return l.pieces[i+step].kind == textPiece && isAlphanumeric(l.beside(i, step))
}

func isGap(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}
