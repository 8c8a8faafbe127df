package httpcache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/skitter/skitter"
)

// keyOf is the request's fingerprint, less its callback and plus the headers that
// choose what a URL gives.
func keyOf(r *skitter.Request) skitter.Fingerprint {
	subject := *r
	subject.CallbackName = ""
	fingerprint := subject.Fingerprint()
	sum := sha256.Sum256(append(fingerprint[:], variant(r.Header, []string{"Accept", "Accept-Language", "Range"})...))
	return skitter.Fingerprint(sum[:len(fingerprint)])
}

// variant stands for the values of the named headers, which may be secrets.
func variant(header http.Header, names []string) string {
	if len(names) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, name := range names {
		fmt.Fprintf(hash, "%q", header[name])
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// varyNames lists the response's Vary header.
func varyNames(header http.Header) (names []string) {
	for _, line := range header["Vary"] {
		for name := range strings.SplitSeq(line, ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, http.CanonicalHeaderKey(name))
			}
		}
	}
	return names
}
