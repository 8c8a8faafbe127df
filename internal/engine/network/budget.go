package network

import (
	"context"
	"sync"
	"sync/atomic"
)

// A budget bounds the bytes of all bodies in memory. One page at a time may overdraw
// it, so that half-read bodies never wait for each other for ever.
type budget struct {
	limit int
	small int // a body up to this size waits only when twice the limit is in use

	mu        sync.Mutex
	used      int
	overdrawn *share
	freed     chan struct{} // closed when bytes come back
}

// newBudget returns nil for no limit.
func newBudget(limit int) *budget {
	if limit == 0 {
		return nil
	}
	return &budget{limit: limit}
}

// A SharedBudget is one budget for several crawls, with the limit of the first that uses
// it. Small bodies get past large ones, so that one crawl's large page does not hold up
// all the other crawls. The zero value is ready.
type SharedBudget struct {
	once   sync.Once
	budget *budget
}

// or returns the shared budget, or a new one if s is nil.
func (s *SharedBudget) or(limit int) *budget {
	if s == nil || limit == 0 {
		return newBudget(limit)
	}
	s.once.Do(func() { s.budget = &budget{limit: limit, small: limit / 32} })
	return s.budget
}

// A share is one page's part of a budget, which may be nil.
type share struct {
	budget *budget
	owner  *Network
	size   int
	whole  atomic.Bool // its body has been read
}

func (s *share) growTo(ctx context.Context, size int) error {
	for s.budget != nil && size > s.size {
		freed := s.tryGrowTo(size)
		if freed == nil {
			return nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// tryGrowTo returns nil, or what to wait on before trying again.
func (s *share) tryGrowTo(size int) <-chan struct{} {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	limit := b.limit
	if size <= b.small {
		limit *= 2
	}
	if b.used+size-s.size > limit && b.overdrawn != s {
		if b.overdrawn != nil {
			if b.freed == nil {
				b.freed = make(chan struct{})
			}
			return b.freed
		}
		b.overdrawn = s
	}
	b.used += size - s.size
	s.size = size
	return nil
}

func (s *share) release() {
	b := s.budget
	if b == nil || s.size == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= s.size
	s.size = 0
	if b.overdrawn == s {
		b.overdrawn = nil
	}
	b.wake()
}

// passOverdraft lets another page overdraw, if the one that does is n's and has its
// body. A fetch calls it: that page may be the one fetching, from a host whose places are
// all held by downloads that wait for memory.
func (b *budget) passOverdraft(n *Network) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.overdrawn != nil && b.overdrawn.owner == n && b.overdrawn.whole.Load() {
		b.overdrawn = nil
		b.wake()
	}
}

func (b *budget) wake() {
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}
