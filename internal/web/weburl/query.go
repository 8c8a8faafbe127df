package weburl

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// queryEncoding returns the encoding of queries on a page written in enc. A
// UTF-16 page sends UTF-8, since its own bytes would garble ASCII.
func queryEncoding(enc encoding.Encoding) encoding.Encoding {
	if enc == nil {
		return nil
	}
	if ascii, _ := enc.NewEncoder().String("a"); ascii != "a" {
		return nil
	}
	return enc
}

// encodeQuery returns href with its query escaped in the page's encoding.
func (b *Base) encodeQuery(href string) string {
	_, query, _ := strings.Cut(WithoutFragment(href), "?")
	if !strings.ContainsFunc(query, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return href
	}
	start := strings.IndexByte(href, '?') + 1
	scheme := strings.ToLower(Scheme(dropBreaks(href[:start])))
	if scheme == "" {
		scheme = Scheme(b.url)
	}
	if !isSpecial(scheme) || scheme == "ws" || scheme == "wss" {
		return href
	}
	encoded := appendEncoded([]byte(href[:start]), escapeInvalidUTF8(dropBreaks(query)), b.enc.NewEncoder())
	return string(encoded) + href[start+len(query):]
}

// appendEncoded writes a character that the encoding lacks as an escaped HTML
// character reference. The runs between those are encoded whole, because
// ISO-2022-JP carries state from one character to the next.
func appendEncoded(dst []byte, query string, encoder *encoding.Encoder) []byte {
	lacks := func(r rune) bool {
		_, err := encoder.String(string(r))
		return err != nil
	}
	for {
		end := strings.IndexFunc(query, lacks)
		if end < 0 {
			end = len(query)
		}
		run, _ := encoder.String(query[:end])
		dst = queryBytes.appendEscaped(dst, run)
		if end == len(query) {
			return dst
		}
		r, size := utf8.DecodeRuneInString(query[end:])
		dst, query = fmt.Appendf(dst, "%%26%%23%d%%3B", r), query[end+size:]
	}
}
