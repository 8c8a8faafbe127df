package job

import "time"

// Usage is what the CLOSESPIDER_ settings limit, counted from when the process began or,
// on a fleet, from when a worker last joined an empty one.
type Usage struct {
	Pages, Failures, PagesSinceItem int64
	Elapsed, SinceItem              time.Duration
}

// A Yield is what one lease adds to the [Usage].
type Yield struct {
	IsPage          bool // a response got a fate
	Items, Failures int
}
