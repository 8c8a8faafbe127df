package job

import (
	"strings"

	"github.com/skitter/skitter"
)

// cacheBudget is the memory kept for queued requests that are on disk too. A crawl
// whose queue fits never reads a request back.
const cacheBudget = 6 << 20

// An entryCache holds every queued request that is not written yet, and as many
// others as its budget allows.
type entryCache struct {
	entries map[int64]*Entry
	size    int
}

func (c *entryCache) put(e *Entry) {
	c.entries[e.ID] = e
	c.size += e.size()
}

func (c *entryCache) take(id int64) *Entry {
	e := c.entries[id]
	if e != nil {
		delete(c.entries, id)
		c.size -= e.size()
	}
	return e
}

// written notes that e is now on disk, and drops it from the cache if that is over its
// budget.
func (c *entryCache) written(e *Entry) {
	if c.size > cacheBudget && c.entries[e.ID] == e {
		c.take(e.ID)
	}
}

// detach copies r's strings. They may be slices of a page's body, which the cache would
// otherwise keep in memory.
func detach(r *skitter.Request) {
	r.URL, r.Session, r.Slot = strings.Clone(r.URL), strings.Clone(r.Session), strings.Clone(r.Slot)
	for _, values := range r.Header {
		for i, value := range values {
			values[i] = strings.Clone(value)
		}
	}
	for name, value := range r.Cookies {
		r.Cookies[strings.Clone(name)] = strings.Clone(value)
	}
}

// size estimates the entry's memory.
func (e *Entry) size() int {
	r := e.Request
	return 512 + len(r.URL) + len(r.Body) + len(r.Data) + 256*(len(r.Header)+len(r.Cookies))
}
