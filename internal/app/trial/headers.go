package trial

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// SentHeaders returns the headers of the page's request, with passwords hidden.
func SentHeaders(page *skitter.Response) http.Header {
	sent := http.Header{}
	if page.Request != nil {
		maps.Copy(sent, page.Request.Header)
	}
	for _, name := range []string{"Authorization", "Proxy-Authorization"} {
		if sent[name] != nil {
			sent[name] = []string{"***"}
		}
	}
	return sent
}

// HeaderLines returns the request's headers after ">", and the response's after "<".
func HeaderLines(page *skitter.Response) (lines []string) {
	add := func(mark string, header http.Header) {
		for _, name := range slices.Sorted(maps.Keys(header)) {
			for _, value := range header[name] {
				lines = append(lines, fmt.Sprintf("%s %s: %s", mark, name, value))
			}
		}
	}
	if page.Request != nil {
		lines = append(lines, fmt.Sprintf("> %s %s", page.Request.Method, weburl.Redacted(page.URL)))
		add(">", SentHeaders(page))
	}
	lines = append(lines, fmt.Sprintf("< %d %s", page.Status, http.StatusText(page.Status)))
	add("<", page.Header)
	return lines
}
