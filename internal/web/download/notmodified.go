package download

import "net/http"

// Confirms reports whether a 304 with the header fresh is about the kept response (RFC 9111,
// 4.3.4). A server that compares dates also sends one for a page that was put back to an older
// version. Another ETag alone proves nothing, since servers alter theirs when they compress.
func Confirms(fresh, kept http.Header) bool {
	differs := func(name string) bool {
		return fresh[name] != nil && kept[name] != nil && fresh.Get(name) != kept.Get(name)
	}
	return !differs("Last-Modified") || kept["Etag"] != nil && !differs("Etag")
}

// Refresh lays the header of a 304 over the kept one, but for what says how to read the body.
func Refresh(kept, fresh http.Header) {
	delete(kept, "Age")
	delete(kept, "Date")
	for name, values := range fresh {
		if name != "Content-Length" && name != "Content-Encoding" && name != "Content-Type" {
			kept[name] = values
		}
	}
}
