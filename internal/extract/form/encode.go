package form

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"mime"
	"net/url"
	"path"
	"strings"

	"golang.org/x/text/encoding"
)

const (
	// URLEncodedType is the Content-Type of an ordinary form.
	URLEncodedType = "application/x-www-form-urlencoded"
	multipartType  = "multipart/form-data"
)

var (
	crlf = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n")
	// Browsers and net/url disagree on two characters.
	asBrowsers = strings.NewReplacer("%2A", "*", "~", "%7E")
	inHeader   = strings.NewReplacer("\n", "%0A", "\r", "%0D", `"`, "%22")
)

// encode turns the entries' text into the bytes of enc, which is nil for UTF-8.
// A character that enc lacks becomes an HTML character reference.
func encode(entries []entry, enc encoding.Encoding) []entry {
	convert := func(text string) string {
		text = strings.ToValidUTF8(crlf.Replace(text), "\uFFFD")
		if enc != nil {
			text, _ = encoding.HTMLEscapeUnsupported(enc.NewEncoder()).String(text) // nothing is left to fail
		}
		return text
	}
	for i, e := range entries {
		entries[i].name, entries[i].value = convert(e.name), convert(e.value)
	}
	return entries
}

func urlEncoded(entries []entry) []byte {
	pairs := make([]string, len(entries))
	for i, e := range entries {
		pairs[i] = url.QueryEscape(e.name) + "=" + url.QueryEscape(e.value)
	}
	return []byte(asBrowsers.Replace(strings.Join(pairs, "&")))
}

func plainText(entries []entry) (body []byte) {
	for _, e := range entries {
		body = fmt.Appendf(body, "%s=%s\r\n", e.name, e.value)
	}
	return body
}

// multipartEncoded takes its boundary from the content, so that the same
// submission has the same fingerprint every time.
func multipartEncoded(entries []entry) (body []byte, contentType string) {
	parts, hash := make([][]byte, len(entries)), sha256.New()
	for i, e := range entries {
		part := fmt.Appendf(nil, `Content-Disposition: form-data; name="%s"`, inHeader.Replace(e.name))
		if e.file == nil {
			part = fmt.Appendf(part, "\r\n\r\n%s", e.value)
		} else {
			kind := cmp.Or(e.file.ContentType, mime.TypeByExtension(path.Ext(e.file.Name)), "application/octet-stream")
			part = fmt.Appendf(part, "; filename=\"%s\"\r\nContent-Type: %s\r\n\r\n%s", inHeader.Replace(e.value), noBreaks.Replace(kind), e.file.Content)
		}
		parts[i] = part
		hash.Write(part)
	}
	boundary := fmt.Sprintf("----FormBoundary%x", hash.Sum(nil)[:16])
	for _, part := range parts {
		body = fmt.Appendf(body, "--%s\r\n%s\r\n", boundary, part)
	}
	return fmt.Appendf(body, "--%s--\r\n", boundary), multipartType + "; boundary=" + boundary
}
