package skitter

import (
	"sync"
	"sync/atomic"
)

// Stats are a crawl's figures, by Scrapy's keys. A key is absent until it is
// first touched. The zero value is ready, and safe for concurrent use.
type Stats struct {
	values sync.Map // key → *atomic.Int64 for whole numbers, else the value itself
}

// Get returns the value at key, or nil. Whole numbers are int64.
func (s *Stats) Get(key string) any {
	value, _ := s.values.Load(key)
	return plain(value)
}

// Int returns the whole number at key, or 0.
func (s *Stats) Int(key string) int64 {
	n, _ := s.Get(key).(int64)
	return n
}

// Set stores a value, which should encode as JSON.
func (s *Stats) Set(key string, value any) {
	switch n := value.(type) {
	case int:
		value = newCounter(int64(n))
	case int64:
		value = newCounter(n)
	}
	s.values.Store(key, value)
}

// Inc adds n to the whole number at key and returns the sum.
func (s *Stats) Inc(key string, n int64) int64 { return s.counter(key, 0).Add(n) }

// Max raises the whole number at key to n.
func (s *Stats) Max(key string, n int64) {
	counter := s.counter(key, n)
	for old := counter.Load(); n > old && !counter.CompareAndSwap(old, n); {
		old = counter.Load()
	}
}

// Min lowers the whole number at key to n.
func (s *Stats) Min(key string, n int64) {
	counter := s.counter(key, n)
	for old := counter.Load(); n < old && !counter.CompareAndSwap(old, n); {
		old = counter.Load()
	}
}

// Clear removes every key.
func (s *Stats) Clear() { s.values.Clear() }

// Snapshot returns a copy of all the values.
func (s *Stats) Snapshot() map[string]any {
	snapshot := map[string]any{}
	s.values.Range(func(key, value any) bool {
		snapshot[key.(string)] = plain(value)
		return true
	})
	return snapshot
}

// counter returns the number at key, which replaces a value of another type.
func (s *Stats) counter(key string, initial int64) *atomic.Int64 {
	value, ok := s.values.Load(key)
	if !ok {
		value, _ = s.values.LoadOrStore(key, newCounter(initial))
	}
	counter, ok := value.(*atomic.Int64)
	if !ok {
		counter = newCounter(initial)
		s.values.Store(key, counter)
	}
	return counter
}

func newCounter(n int64) *atomic.Int64 {
	counter := new(atomic.Int64)
	counter.Store(n)
	return counter
}

func plain(value any) any {
	if counter, ok := value.(*atomic.Int64); ok {
		return counter.Load()
	}
	return value
}
