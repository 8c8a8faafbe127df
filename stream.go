package skitter

import "io"

// A Stream takes the body of a successful (2xx) fetch as it comes, decompressed, so
// that a file of any size costs no memory. Such a fetch passes the HTTP cache by, a
// cut body is always an error, and its time limit is for each MiB, not for the whole.
// Other answers, such as a 404, have their Body as usual.
type Stream struct {
	// Open is called as the body begins. A retry calls it again, and what was written
	// before must then be discarded. Its error, or the writer's, ends the fetch.
	Open func() (io.Writer, error)
	// MaxSize limits the body, compressed or not; 0 is no limit.
	MaxSize int64
}
