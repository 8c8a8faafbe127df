package robots

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"
)

const (
	// cacheSize bounds the memory of all files together. Past it, some are dropped
	// at random: hosts are crawled in turn, so the least recently used is the next
	// one needed.
	cacheSize = 64 << 20
	// failureMemory is how long a failed fetch is remembered before the origin is asked again.
	failureMemory = 10 * time.Second
)

// A Cache holds the files of many origins. It is safe for concurrent use.
type Cache struct {
	lifetime time.Duration

	mu      sync.Mutex
	entries map[string]*entry
	size    int
}

type entry struct {
	fetched chan struct{} // nil unless a fetch is under way; closed at its end
	file    *File
	err     error
	expires time.Time
	size    int
}

// NewCache returns a cache that keeps each file for lifetime, or for good if that is 0.
func NewCache(lifetime time.Duration) *Cache {
	if lifetime == 0 {
		lifetime = 1<<63 - 1
	}
	return &Cache{lifetime: lifetime, entries: map[string]*entry{}}
}

// Get returns the origin's file, and whether the caller had to wait for it. Callers
// share one call of fetch. An expired file stays in force until another has come.
func (c *Cache) Get(ctx context.Context, origin string, fetch func() (*File, error)) (file *File, waited bool, err error) {
	for ; ctx.Err() == nil; waited = true {
		known, mine := c.claim(origin)
		switch {
		case mine != nil:
			file, err = c.fill(ctx, mine, fetch)
			return file, true, err
		case known.fetched == nil || known.file != nil:
			return known.file, waited, known.err
		}
		select {
		case <-known.fetched:
		case <-ctx.Done():
		}
	}
	return nil, waited, ctx.Err()
}

// claim returns what is known of the origin, or else the entry that the caller must fill.
func (c *Cache) claim(origin string) (known entry, mine *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[origin]
	if e == nil {
		e = &entry{}
		c.entries[strings.Clone(origin)] = e
	}
	if e.fetched != nil || time.Now().Before(e.expires) {
		return *e, nil
	}
	e.fetched = make(chan struct{})
	return entry{}, e
}

func (c *Cache) fill(ctx context.Context, e *entry, fetch func() (*File, error)) (file *File, err error) {
	err = errors.New("the fetch of robots.txt panicked")
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		switch {
		case err == nil:
			e.file, e.err, e.expires = file, nil, time.Now().Add(c.lifetime)
		case ctx.Err() != nil: // the caller gave up, so the next one fetches it
		case e.file != nil:
			file, err, e.expires = e.file, nil, time.Now().Add(failureMemory)
		default:
			e.err, e.expires = err, time.Now().Add(failureMemory)
		}
		c.resize(e)
		close(e.fetched)
		e.fetched = nil
	}()
	return fetch()
}

func (c *Cache) resize(e *entry) {
	const overhead = 512
	c.size -= e.size
	e.size = overhead
	if e.file != nil {
		e.size += e.file.size()
	}
	c.size += e.size
	for origin, other := range c.entries {
		if c.size <= cacheSize {
			return
		}
		if other.fetched == nil {
			c.size -= other.size
			delete(c.entries, origin)
		}
	}
}

// size estimates the bytes that f holds, with the rules of one agent.
func (f *File) size() int {
	size := f.textSize
	for _, g := range f.groups {
		size += 48 + 24*len(g.agents) + 96*len(g.rules)
	}
	return size
}
