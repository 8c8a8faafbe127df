// Package cutoff tells whether a response that arrived without an error may still lack
// its end, so that it is asked for again, and no store of pages answers with it run after
// run. It only reads the response.
// A wrong yes costs one download, and a wrong no a page that stays cut.
package cutoff

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/internal/web/download"
)

const (
	// edge is how much of each end of an HTML page is searched for its outer tags.
	edge = 4 << 10
	// maxUnpacked is the most of a compressed export that is checked.
	maxUnpacked = 64 << 20
)

// Possible reports whether a 200 may be cut short. Its body may still be compressed.
//
// XML and CSV are read, since an export that breaks off is often served with the length
// that it has. Other formats are trusted if they came with a length or compressed.
func Possible(resp *skitter.Response) bool {
	if resp.Status != http.StatusOK || resp.Rendered || len(resp.Body) == 0 {
		return false
	}
	sized, unframed := isSized(resp), Unframed(resp)
	switch resp.Format() {
	case "xml":
		return unpacked(resp).XML().Err() != nil
	case "csv":
		return unframed || endsInRow(unpacked(resp).Text())
	case "json":
		return !sized && !json.Valid(resp.Body)
	}
	if sized || hasFold(resp.Body[max(0, len(resp.Body)-edge):], "</html") {
		return false
	}
	return unframed || hasFold(resp.Body[:min(len(resp.Body), edge)], "<html")
}

func isSized(resp *skitter.Response) bool {
	return resp.Header["Content-Length"] != nil || resp.Header["Content-Encoding"] != nil
}

// Unframed reports whether only the end of its connection ended the body. A server that
// dies ends it the same way.
func Unframed(resp *skitter.Response) bool {
	return !isSized(resp) && (resp.Protocol == "HTTP/1.0" || strings.EqualFold(resp.Header.Get("Connection"), "close"))
}

// An Ending is what a body's own text says of its end.
type Ending int8

// The endings that [EndingOf] tells apart.
const (
	Unknown    Ending = iota
	Broken            // JSON, XML or CSV that breaks off
	OpenHTML          // an empty page, or one without </html>, which a site may always omit
	ClosedHTML        // a page with </html>
)

// EndingOf reads a body that is not compressed.
func EndingOf(resp *skitter.Response) Ending {
	var broken bool
	switch body := resp.Body; resp.Format() {
	case "xml":
		broken = unpacked(resp).XML().Err() != nil
	case "csv":
		broken = endsInRow(unpacked(resp).Text())
	case "json":
		broken = errors.Is(json.NewDecoder(bytes.NewReader(body)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
	default:
		if hasFold(body[max(0, len(body)-edge):], "</html") || hasFold(body, "</html") {
			return ClosedHTML
		}
		if start := body[:min(len(body), edge)]; len(body) == 0 || hasFold(start, "<html") || hasFold(start, "<!doctype") {
			return OpenHTML
		}
	}
	if broken {
		return Broken
	}
	return Unknown
}

// unpacked returns a plain copy, whose errors fail no callback. It is empty if the
// body cannot be decompressed, which the download reports itself.
func unpacked(resp *skitter.Response) *skitter.Response {
	header := resp.Header.Clone()
	body, err := download.Decompress(header, resp.Body, maxUnpacked, nil)
	if err != nil {
		body = nil
	}
	return &skitter.Response{Header: header, Body: body}
}

func endsInRow(text string) bool {
	if strings.HasSuffix(text, "\n") {
		return false
	}
	for _, err := range table.CSV(text, table.Options{MayBeCut: true}) {
		if errors.Is(err, table.ErrCut) {
			return true
		}
	}
	return false
}

func hasFold(text []byte, lower string) bool {
	return bytes.Contains(bytes.ToLower(text), []byte(lower))
}
