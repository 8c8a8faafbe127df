package format

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

const bom = "\ufeff"

type charset struct {
	name     string            // as an XML declaration gives it
	encoding encoding.Encoding // nil for UTF-8
	bom      bool
	known    map[rune]bool // whether the encoding has a character
}

func findCharset(name string) (charset, error) {
	label := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	switch label {
	case "", "utf-8", "utf8":
		return charset{name: "utf-8"}, nil
	case "utf-8-sig", "utf8-sig", "utf-8-bom":
		return charset{name: "utf-8", bom: true}, nil
	case "utf-16", "utf16", "utf-16le", "utf-16-le":
		return charset{name: "utf-16", encoding: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), bom: true}, nil
	case "utf-16be", "utf-16-be":
		return charset{name: "utf-16", encoding: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), bom: true}, nil
	case "ascii":
		label = "us-ascii"
	case "latin-1":
		label = "latin1"
	}
	// IANA's names come first: to a browser, Latin-1 means Windows-1252.
	enc, err := ianaindex.MIME.Encoding(label)
	if err != nil || enc == nil {
		enc, err = htmlindex.Get(label)
	}
	if err == nil {
		label, err = ianaindex.MIME.Name(enc)
	}
	if err != nil {
		return charset{}, fmt.Errorf("no encoding %q; use a name such as utf-8, utf-8-sig, utf-16, ascii, windows-1252 or gbk", name)
	}
	return charset{name: label, encoding: enc, known: map[rune]bool{}}, nil
}

func (c charset) has(r rune) bool {
	if c.known == nil || r < utf8.RuneSelf {
		return true
	}
	has, ok := c.known[r]
	if !ok {
		_, err := c.encoding.NewEncoder().String(string(r))
		has = err == nil
		c.known[r] = has
	}
	return has
}

// fit escapes the characters of text[start:] that the charset lacks.
func (c charset) fit(text []byte, start int, escape func([]byte, rune) ([]byte, bool)) ([]byte, error) {
	if c.known == nil {
		return text, nil
	}
	rest := string(text[start:])
	text = text[:start]
	for _, r := range rest {
		ok := c.has(r)
		if ok {
			text = utf8.AppendRune(text, r)
		} else if text, ok = escape(text, r); !ok {
			return nil, fmt.Errorf("%s has no %q (%U); set the feed's encoding to utf-8", c.name, r, r)
		}
	}
	return text, nil
}

func (c charset) encode(text []byte) ([]byte, error) {
	if c.encoding == nil {
		return text, nil
	}
	encoded, err := c.encoding.NewEncoder().Bytes(text)
	if err != nil {
		return nil, fmt.Errorf("%s lacks a character of a field's name; set the feed's encoding to utf-8: %w", c.name, err)
	}
	return encoded, nil
}

func (c charset) decode(r io.Reader) io.Reader {
	if c.encoding == nil {
		return r
	}
	return c.encoding.NewDecoder().Reader(r)
}
