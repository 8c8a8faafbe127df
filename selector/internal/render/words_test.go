package render

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWordsCollapseWhitespaceAsFieldsDoes(t *testing.T) {
	pieces := []string{
		" ", " ", " ", "a", "!", "word", "two words", "\x7f", "\x1f", "\xff", "é", "©", "—", "海", "あ",
		"\n", "\t", "\v", "\r", "\u0085", "\u00a0", "\u1680", "\u2028", "\u3000",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var w words
		var all strings.Builder
		for range 3 {
			start := all.Len()
			for range random.IntN(12) {
				all.WriteString(pieces[random.IntN(1+random.IntN(len(pieces)))])
			}
			w.add(all.String()[start:])
		}
		if want := strings.Join(strings.Fields(all.String()), " "); w.String() != want {
			t.Fatalf("%q reads %q; want %q", all.String(), w.String(), want)
		}
	}
}
