package yamltree

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// PlaceOf returns where a byte of a scalar's text stands in the file, for a message about
// code inside it. Indentation, folding and quotes change only spaces and escapes, so it
// counts the other characters.
func (n *Node) PlaceOf(offset int) Place {
	rest, place := n.source, Place{n.Place.File, 1, 1}
	advance := func(size int) {
		for _, r := range rest[:min(size, len(rest))] {
			place.Column++
			if r == '\n' {
				place.Line, place.Column = place.Line+1, 1
			}
		}
		rest = rest[min(size, len(rest)):]
	}
	for place.Line < n.Place.Line && rest != "" {
		line, _, _ := strings.Cut(rest, "\n")
		advance(len(line) + 1)
	}
	for place.Column < n.Place.Column && rest != "" {
		_, size := utf8.DecodeRuneInString(rest)
		advance(size)
	}
	if rest == "" {
		return n.Place
	}
	var quote byte
	switch {
	case n.Plain:
	case rest[0] == '|' || rest[0] == '>':
		advance(strings.IndexByte(rest, '\n') + 1)
	case rest[0] == '"' || rest[0] == '\'':
		quote = rest[0]
		advance(1)
	}
	// The place is that of the first character at or after offset, or else of the last.
	found := place
	for at, want := range n.Text {
		for !unicode.IsSpace(want) && rest != "" {
			r, size := firstCharacter(rest, quote)
			found = place
			advance(size)
			if !unicode.IsSpace(r) {
				if at >= offset {
					return found
				}
				break
			}
		}
	}
	return found
}

// firstCharacter returns the size of the character or escape that text begins with. The
// character is only good for telling whether it is a space.
func firstCharacter(text string, quote byte) (rune, int) {
	switch {
	case quote == '\'' && strings.HasPrefix(text, "''"):
		return '\'', 2
	case quote != '"' || text[0] != '\\' || len(text) < 2:
		return utf8.DecodeRuneInString(text)
	case strings.IndexByte("nrtvf_NLP \n", text[1]) >= 0:
		return ' ', 2
	}
	return '\\', 2 + map[byte]int{'x': 2, 'u': 4, 'U': 8}[text[1]]
}
