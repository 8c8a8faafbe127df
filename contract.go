package skitter

import "math"

// Contracted is implemented by a spider that has contracts for `skitter check` to test.
type Contracted interface {
	// Contracts is called after the arguments are set. A crawl never calls it.
	Contracts() []Contract
}

// A Contract is a sample request, and what its callback must yield from the page. The
// download and the callback must succeed, and no item may be invalid. Pipelines and feeds
// do not run.
type Contract struct {
	// Request is sent after the spider's Prepare, through the middlewares.
	Request *Request
	// Items and Requests bound how many the callback yields; nil allows any number.
	Items, Requests *Bounds
	// Scrapes names JSON fields that every item must have a value for, as [FillRate]
	// defines it. If it is not empty, there must be at least one item.
	Scrapes []string
	// Custom are checks of your own, by name. Each gets the page once the callback
	// has succeeded, and finds what it yielded in [Page.Output].
	Custom map[string]func(p *Page) error
	// Follow chooses which of the yielded requests are sent too, for items that are built
	// from several pages. The items of those pages count towards the contract. If Follow
	// is nil, none is sent.
	Follow func(r *Request) bool
}

// Bounds are a minimum and a maximum, both inclusive.
type Bounds struct{ Min, Max int }

// Exactly returns the bounds that allow only n.
func Exactly(n int) *Bounds { return &Bounds{n, n} }

// AtLeast returns the bounds that allow n or more.
func AtLeast(n int) *Bounds { return &Bounds{n, math.MaxInt} }
