package skitter

import (
	"io"
	"net/http"
)

// A Stream receives the decompressed body of a successful (2xx) fetch as it arrives, so
// that a file of any size needs no memory. Any other response, such as a 404, has its Body
// as usual.
//
// A streamed fetch bypasses the HTTP cache. A truncated body is always an error. The time
// limit applies to each MiB, not to the whole body.
type Stream struct {
	// Open is called as the body begins. A retry calls it again, and what was written
	// before must then be discarded. Its error, or the writer's, ends the fetch.
	Open func() (io.Writer, error)
	// MaxSize limits the body, compressed or not; 0 is no limit.
	MaxSize int64
	// Live, if set, takes the place of Open for a response that has no end: an event stream
	// (200), or a connection that the request's Upgrade header has switched (101). It reads
	// the bytes as they were sent, with no limit of time or size, and can write only after
	// a 101. The connection is closed when Live returns, or when the fetch's context ends.
	Live func(status int, header http.Header, conn io.ReadWriter) error
}
