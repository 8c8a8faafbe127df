package console

import "testing"

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Printable("a\x1b[2Jb\nc\u202e 价"), `a\x1b[2Jb\nc\u202e 价`},
		{PrintableLines("a\r\n\tb\rc\x07"), "a\n\tb\\rc\\a"},
		{Number(999), "999"},
		{Number(1234567), "1,234,567"},
		{Number(-123456), "-123,456"},
		{Count(1, "page"), "1 page"},
		{Count(1000, "page"), "1,000 pages"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
