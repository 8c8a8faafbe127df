// Package convert reads numbers, prices, truth values, dates and links from a page, for
// rule fields and for Scan alike. It reads only what it is given, and downloads nothing.
// Text that could mean two things is an error that quotes it and names the way out, never a
// guess.
package convert

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// maxText is the length in bytes of the longest text that is converted.
const maxText = 4096

// ErrEmpty is returned for text that is blank, which a caller may take as no value.
var ErrEmpty = errors.New("the text is empty")

// Bool reads true, yes, y, on, 1, a tick and their opposites, in any case.
func Bool(text string) (bool, error) {
	plain, err := prepare(text)
	if err != nil {
		return false, err
	}
	switch strings.ToLower(plain) {
	case "true", "t", "yes", "y", "on", "1", "✓", "✔", "✅", "是":
		return true, nil
	case "false", "f", "no", "n", "off", "0", "✗", "✘", "❌", "否":
		return false, nil
	}
	return false, fmt.Errorf("%s is not true or false, yes or no, on or off, 1 or 0", quote(plain))
}

func prepare(text string) (string, error) {
	if len(text) > maxText {
		return "", fmt.Errorf("%s is over %d bytes long; select less, or pick the value out with re", quote(text), maxText)
	}
	if text = simplify(text); text == "" {
		return "", ErrEmpty
	}
	return text, nil
}

// simplify undoes typography: it gives ASCII digits, dashes and apostrophes,
// single plain spaces, and no invisible marks.
func simplify(text string) string {
	return strings.Join(strings.Fields(strings.Map(plainRune, width.Fold.String(text))), " ")
}

func plainRune(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return r
	case r == '−' || unicode.Is(unicode.Pd, r):
		return '-'
	case r == '’' || r == 'ʼ':
		return '\''
	case r == '٫':
		return '.'
	case r == '٬':
		return ','
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return -1
	case unicode.IsDigit(r):
		// Unicode lays out every script's digits in a row from zero to nine.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

func quote(text string) string {
	const most = 80
	if len([]rune(text)) > most {
		return fmt.Sprintf("%.*q…", most, text)
	}
	return fmt.Sprintf("%q", text)
}
