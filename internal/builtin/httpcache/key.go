package httpcache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"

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

// changeKey is the same for all entries of a URL, and is no entry's key.
func changeKey(url string) skitter.Fingerprint { return (&skitter.Request{URL: url}).Fingerprint() }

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
