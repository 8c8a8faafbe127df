package datewords

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Token is a word or a run of ASCII digits. In a script without spaces, each
// character is one.
type Token struct {
	Text       string // in lower case, without accents
	Start, End int    // in the text that was split
}

// IsNumber reports whether t is digits.
func (t Token) IsNumber() bool { return t.Text != "" && '0' <= t.Text[0] && t.Text[0] <= '9' }

type class int

const (
	punctuation class = iota
	digit
	letter
	syllable
)

func classOf(r rune) class {
	switch {
	case '0' <= r && r <= '9':
		return digit
	case !unicode.IsLetter(r) && !unicode.IsMark(r), '\u02b9' <= r && r <= '\u02bf': // letters that stand in for apostrophes
		return punctuation
	case r >= '\u0e00' && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return syllable
	}
	return letter
}

// Split cuts text into tokens, and drops the punctuation between them.
func Split(text string) (tokens []Token) {
	last := punctuation
	for i, r := range text {
		class := classOf(r)
		if class != punctuation {
			if class != last || class == syllable {
				tokens = append(tokens, Token{Start: i})
			}
			tokens[len(tokens)-1].End = i + utf8.RuneLen(r)
		}
		last = class
	}
	for i, token := range tokens {
		tokens[i].Text = fold(text[token.Start:token.End])
	}
	return tokens
}

// fold drops case, and the accents and Arabic vowel marks that writers often leave out.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case '\u0300' <= r && r <= '\u036f', '\u064b' <= r && r <= '\u0655':
			return -1
		case r == 'ı':
			return 'i'
		case r == 'ς':
			return 'σ'
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(word))
}

func extend(key string, t Token) string {
	if t.IsNumber() {
		t.Text = strings.TrimPrefix(t.Text, "0") // "03月" is "3月"
	}
	return key + " " + t.Text
}

// Match returns the meaning of the longest phrase that tokens begin with, and
// how many tokens it has. The count is 0 if they begin with none.
func (l *Language) Match(tokens []Token) (meaning Meaning, count int) {
	phrases, key := l.phrases(), ""
	for i, token := range tokens {
		key = extend(key, token)
		found, known := phrases[key]
		if !known {
			break
		}
		if found != nil {
			meaning, count = *found, i+1
		}
	}
	return meaning, count
}
