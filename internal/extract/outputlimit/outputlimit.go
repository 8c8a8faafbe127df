// Package outputlimit bounds the size of what one page yields. The limit on a body is not
// enough: nested matches, a text that every item repeats, or a long base URL can each make
// gigabytes of a small page. The package only counts; its callers stop when it gives an
// error.
package outputlimit

import (
	"fmt"
	"sync/atomic"
)

// Setting names the limit, and Default is its value.
const (
	Setting = "SCRAPER_MAX_OUTPUT_SIZE"
	Default = 512 << 20
)

// What things count for beside their text, so that their number is bounded too.
const (
	Entry = 256 // an item, a request, an error or a write to the state
	Value = 16  // a field, or a member of a list
)

// A Meter counts one page's bytes. Its methods may be called concurrently, and on
// nil, which has no limit.
type Meter struct {
	limit int64
	spent atomic.Int64
}

// New returns a meter, or nil for a limit of 0.
func New(limit int) *Meter {
	if limit <= 0 {
		return nil
	}
	return &Meter{limit: int64(limit)}
}

// Spend counts size bytes. Once it has failed, it always does.
func (m *Meter) Spend(size int) error {
	if m == nil || m.spent.Add(int64(size)) <= m.limit {
		return nil
	}
	return m.exceeded()
}

// Err says whether the limit has been passed.
func (m *Meter) Err() error { return m.Spend(0) }

// Admit holds a total that is counted apart, such as a list of links of which only
// some will be sent, to the same limit. One that is over it fails the meter.
func (m *Meter) Admit(total int) error {
	if m == nil || int64(total) <= m.limit {
		return nil
	}
	return m.Spend(total)
}

// Reset is for a page whose output has been discarded.
func (m *Meter) Reset() {
	if m != nil {
		m.spent.Store(0)
	}
}

func (m *Meter) exceeded() error {
	return fmt.Errorf("the page yields over %d bytes of items, requests and state; select less, or raise %s", m.limit, Setting)
}
