// Package blockpage recognises the pages that bot-protection vendors send in place of a
// site's own. It only reads responses.
//
// A vendor's script or cookie on a page proves nothing, because ordinary pages carry them
// too. So a body counts only if it has a vendor's wording and almost no text or links. An
// ordinary page fails that second test within its first few kilobytes, and is never searched.
package blockpage

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/download"
)

// The limits of a block page. Error pages may be larger, since some inline their images.
const (
	maxOKSize    = 32 << 10
	maxErrorSize = 512 << 10
	maxText      = 2000 // bytes outside tags, scripts and styles, not counting spaces
	maxLinks     = 12
)

// A Block is a recognised page.
type Block struct {
	// Vendor is empty for a page that only the spider's own test rejects.
	Vendor string
	// Challenge says that running the page's script may lift the block. It is false for a
	// CAPTCHA and for a plain refusal.
	Challenge bool
}

// Find reports whether resp, which is decompressed, is a vendor's block page or one that
// reject matches. Reject is [skitter.Config.Reject], and may be nil.
func Find(resp *skitter.Response, reject func(*skitter.Response) bool) (Block, bool) {
	if block, found := byHeader(resp); found {
		return block, true
	}
	if block, found := byBody(resp); found {
		return block, true
	}
	return Block{Challenge: true}, reject != nil && len(resp.Body) > 0 && reject(resp)
}

// Is is Find for a cache, which sees the answer to r before it is decompressed.
func Is(r *skitter.Request, resp *skitter.Response, reject func(*skitter.Response) bool) bool {
	plain := &skitter.Response{URL: r.URL, Request: r, Status: resp.Status, Header: resp.Header, Body: resp.Body, Rendered: resp.Rendered}
	limit := int64(maxSize(resp.Status))
	if reject != nil {
		limit = r.MaxSize
	}
	if resp.Header["Content-Encoding"] != nil && (limit == 0 || int64(len(resp.Body)) <= limit) {
		plain.Header = resp.Header.Clone()
		// A body that is too large or broken leaves the headers to go by.
		plain.Body, _ = download.Decompress(plain.Header, resp.Body, limit, nil)
	}
	_, found := Find(plain, reject)
	return found
}

func maxSize(status int) int {
	if status >= http.StatusBadRequest {
		return maxErrorSize
	}
	return maxOKSize
}

func byBody(resp *skitter.Response) (Block, bool) {
	body := resp.Body
	if len(body) == 0 || len(body) > maxSize(resp.Status) {
		return Block{}, false
	}
	// An API's refusal may be JSON, but its good answers may quote anything.
	if resp.Status < http.StatusBadRequest && !isHTML(resp.Header) || !isSparse(body) {
		return Block{}, false
	}
	for _, s := range signs {
		if bytes.Contains(body, []byte(s.text)) && s.context().Match(body) {
			return s.Block, true
		}
	}
	return Block{}, false
}

func isHTML(header http.Header) bool {
	media := header["Content-Type"]
	return len(media) == 0 || strings.Contains(strings.ToLower(media[0]), "text/html")
}

// isSparse reports whether a page has as little text and as few links as a block page. It
// returns as soon as it has seen more.
func isSparse(page []byte) bool {
	text, links := 0, 0
	for len(page) > 0 {
		between, tag, _ := bytes.Cut(page, []byte("<"))
		for _, c := range between {
			if c > ' ' {
				text++
			}
		}
		end := ">"
		switch {
		case hasPrefixFold(tag, "a "):
			links++
		case hasPrefixFold(tag, "script"):
			end = "</script"
		case hasPrefixFold(tag, "style"):
			end = "</style"
		}
		if text > maxText || links > maxLinks {
			return false
		}
		page = after(tag, end)
	}
	return true
}

// after returns what follows end, which is ">" or the start of a closing tag in any case.
func after(page []byte, end string) []byte {
	for {
		i := bytes.IndexByte(page, end[0])
		if i < 0 {
			return nil
		}
		if hasPrefixFold(page[i:], end) {
			return page[i+len(end):]
		}
		page = page[i+1:]
	}
}

func hasPrefixFold(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && b[0]|0x20 == prefix[0]|0x20 && bytes.EqualFold(b[:len(prefix)], []byte(prefix))
}
