package skitter

import "math"

// Contracted is a spider with contracts, which skitter check tries.
type Contracted interface {
	// Contracts is called after the arguments are set. A crawl never calls it.
	Contracts() []Contract
}

// A Contract is a sample request, and what its callback must make of the page. The
// download and the callback must succeed, and no item may be invalid. Pipelines
// and feeds are off.
type Contract struct {
	// Request is sent after the spider's Prepare, through the middlewares.
	Request *Request
	// Items and Requests bound how many the callback yields; nil allows any number.
	Items, Requests *Bounds
	// Scrapes names JSON fields that must be filled, in the sense of a [FillRate], in
	// every item. There must then be an item.
	Scrapes []string
	// Custom are checks of your own, by name. Each gets the page once the callback
	// has succeeded, and finds what it yielded in [Page.Output].
	Custom map[string]func(p *Page) error
	// Follow chooses yielded requests to send too, for items that are made over
	// several pages. Their items count as the contract's. Nil follows none.
	Follow func(r *Request) bool
}

// Bounds are the least and the most of something, both included.
type Bounds struct{ Min, Max int }

// Exactly returns the bounds that allow only n.
func Exactly(n int) *Bounds { return &Bounds{n, n} }

// AtLeast returns the bounds that allow n or more.
func AtLeast(n int) *Bounds { return &Bounds{n, math.MaxInt} }
