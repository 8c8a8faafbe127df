package httpcache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"

	"github.com/skitter/skitter"
)

// keyOf returns the request's fingerprint, computed without its callback and with the
// headers that select a variant of the URL.
func keyOf(r *skitter.Request) skitter.Fingerprint {
	subject := *r
	subject.CallbackName = ""
	fingerprint := subject.Fingerprint()
	sum := sha256.Sum256(append(fingerprint[:], variant(r.Header, []string{"Accept", "Accept-Language", "Range"})...))
	return skitter.Fingerprint(sum[:len(fingerprint)])
}

// changeKey names the file that records when a URL was last changed. It differs from the
// key of every entry.
func changeKey(url string) skitter.Fingerprint { return (&skitter.Request{URL: url}).Fingerprint() }

// variant returns a digest of the named headers' values, which may be secret and so are not
// stored.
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
