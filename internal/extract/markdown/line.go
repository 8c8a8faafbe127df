package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// line collects one paragraph. Whether a character needs an escape, and whether
// Markdown can express an emphasis, depend on their neighbours, so both are
// decided when the paragraph is complete.
type line struct {
	pieces []piece
	text   []byte // of all the pieces, one after the other
	marks  []mark // around the next text, outermost first; they outlast a paragraph
	space  bool   // is owed before the next text
	broken bool   // so is a line break
}

type piece struct {
	kind    kind
	end     int  // in line.text
	partner int  // the closing piece of an opening one
	omitted bool // an emphasis that Markdown cannot express
}

type kind uint8

const (
	textPiece kind = iota
	codePiece
	imagePiece
	breakPiece
	openPiece
	closePiece
)

// mark is what surrounds some text: an emphasis, a link, a superscript.
type mark struct {
	open, close string
	opened      bool // in this paragraph, by the piece at
	at          int
	paragraphs  int // that it has been opened in
}

const (
	strong   = "**"
	emphasis = "*"
	struck   = "~~"
	linkOpen = "["
)

// maxLinkParagraphs is how many blocks inside one link repeat its address.
const maxLinkParagraphs = 3

// push begins a mark, unless one of its kind is in force. It is written only once it has content.
func (l *line) push(m mark) bool {
	if slices.ContainsFunc(l.marks, func(outer mark) bool { return outer.open == m.open }) {
		return false
	}
	l.marks = append(l.marks, m)
	return true
}

func (l *line) pop() {
	l.closeMark(&l.marks[len(l.marks)-1])
	l.marks = l.marks[:len(l.marks)-1]
}

func (l *line) closeMark(m *mark) {
	if m.opened {
		l.pieces[m.at].partner, m.opened = len(l.pieces), false
		l.add(closePiece, m.close)
	}
}

func (l *line) add(k kind, text string) {
	l.text = append(l.text, text...)
	if last := len(l.pieces) - 1; last >= 0 && l.pieces[last].kind == k && k <= codePiece {
		l.pieces[last].end = len(l.text)
		return
	}
	l.pieces = append(l.pieces, piece{kind: k, end: len(l.text)})
}

// addContent adds a piece, after the space or break that is owed and the marks that are not yet open.
func (l *line) addContent(k kind, text string) {
	switch {
	case len(l.pieces) == 0:
	case l.broken:
		l.add(breakPiece, "\n")
	case l.space:
		l.add(textPiece, " ")
	}
	l.space, l.broken = false, false
	for i := range l.marks {
		if m := &l.marks[i]; !m.opened && (m.open != linkOpen || m.paragraphs < maxLinkParagraphs) {
			l.openMark(m)
		}
	}
	l.add(k, text)
}

func (l *line) openMark(m *mark) {
	m.opened = true
	m.paragraphs++
	if last := len(l.pieces) - 1; last > 0 && l.pieces[last].kind == closePiece && l.textOf(last) == m.open { // <b>a</b><b>b</b>
		for m.at = last - 1; l.pieces[m.at].partner != last && last-m.at < 8; {
			m.at--
		}
		if l.pieces[m.at].partner == last {
			l.pieces, l.text = l.pieces[:last], l.text[:l.pieces[last-1].end]
			return
		}
	}
	m.at = len(l.pieces)
	l.add(openPiece, m.open)
}

func (l *line) addText(text string) {
	l.noteSpace(utf8.DecodeRuneInString(text))
	for word := range strings.FieldsSeq(text) {
		l.addContent(textPiece, word)
		l.space = true
	}
	if last, _ := utf8.DecodeLastRuneInString(text); text != "" {
		l.space = unicode.IsSpace(last)
	}
}

func (l *line) addCode(text string) {
	l.noteSpace(utf8.DecodeRuneInString(text))
	if code := strings.Join(strings.Fields(text), " "); code != "" {
		l.addContent(codePiece, code)
	}
	l.noteSpace(utf8.DecodeLastRuneInString(text))
}

func (l *line) noteSpace(r rune, _ int) { l.space = l.space || unicode.IsSpace(r) }

func (l *line) addImage(markdown string) { l.addContent(imagePiece, markdown) }

// addBreak reports whether it is the second in a row, which ends a paragraph.
func (l *line) addBreak() (second bool) {
	second, l.broken = l.broken, true
	return second
}

func (l *line) bytesOf(i int) []byte {
	if i == 0 {
		return l.text[:l.pieces[0].end]
	}
	return l.text[l.pieces[i-1].end:l.pieces[i].end]
}

func (l *line) textOf(i int) string { return string(l.bytesOf(i)) }

// take returns the lines of the paragraph, and starts the next one.
func (l *line) take() []string {
	l.space, l.broken = false, false
	if len(l.pieces) == 0 {
		return nil
	}
	for i := range slices.Backward(l.marks) {
		l.closeMark(&l.marks[i])
	}
	l.omitUnsafeEmphasis()
	out := make([]byte, 0, len(l.text)+16)
	var run []byte
	for i := 0; i < len(l.pieces); {
		k := l.pieces[i].kind
		if l.pieces[i].omitted {
			i++
			continue
		}
		run = append(run[:0], l.bytesOf(i)...)
		for i++; k <= codePiece && i < len(l.pieces) && (l.pieces[i].omitted || l.pieces[i].kind == k); i++ {
			if !l.pieces[i].omitted {
				run = append(run, l.bytesOf(i)...)
			}
		}
		switch {
		case k == textPiece:
			out = appendEscaped(out, string(run), len(out) == 0 || out[len(out)-1] == '\n')
		case k == codePiece:
			out = append(out, codeSpan(string(run))...)
		case k == openPiece && string(run) == linkOpen && len(out) > 0 && out[len(out)-1] == '!': // or it would be an image
			out = append(out[:len(out)-1], `\![`...)
		default:
			out = append(out, run...)
		}
	}
	l.pieces, l.text = l.pieces[:0], l.text[:0]
	return strings.Split(string(out), "\n")
}
