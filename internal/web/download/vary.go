package download

import (
	"net/http"
	"strings"
)

// VaryNames lists a response's Vary header, in canonical case.
func VaryNames(header http.Header) (names []string) {
	for _, line := range header["Vary"] {
		for name := range strings.SplitSeq(line, ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, http.CanonicalHeaderKey(name))
			}
		}
	}
	return names
}
