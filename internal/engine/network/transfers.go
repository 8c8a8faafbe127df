package network

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter/internal/web/download"
)

const (
	// silentAfter is how long a download counts towards the default CONCURRENT_REQUESTS
	// while its host sends less than leastProgress.
	silentAfter = 2 * time.Second
	// leastProgress is low because bodies are also slow when our own line is full, and more
	// downloads would then make it worse. 128 downloads reach it on a line of 2 Mbit/s.
	leastProgress = 4 << 10
	// maxSilent bounds the sockets and workers that silent hosts may hold beyond that setting.
	maxSilent = 896
)

// SilentAllowed returns how many downloads from silent hosts may wait beyond the concurrency.
func SilentAllowed(concurrency int) int { return silentAllowed(concurrency, openFileLimit()) }

// silentAllowed keeps all downloads within half of the files that may be open. Past
// that limit they would fail, where they could have waited.
func silentAllowed(concurrency, files int) int { return min(maxSilent, max(0, files/2-concurrency)) }

// A transferSlot is one download's part of CONCURRENT_REQUESTS. If the download stalls,
// before its headers or after, it goes on without the slot, so that stalled hosts cannot
// hold them all.
type transferSlot struct {
	network *Network

	received      atomic.Int64 // bytes since the last check
	wantingMemory atomic.Bool

	mu      sync.Mutex
	timer   *time.Timer
	ended   bool
	givenUp bool
}

func (n *Network) takeSlot(ctx context.Context) (*transferSlot, error) {
	select {
	case n.transfers <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s := &transferSlot{network: n}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(silentAfter, s.check)
	return s, nil
}

// check gives the slot up if the download has stalled since the last check.
func (s *transferSlot) check() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	stalled := s.received.Swap(0) < leastProgress && !s.wantingMemory.Load()
	s.givenUp = stalled && s.network.Frontier.Excuse()
	if s.givenUp {
		<-s.network.transfers
	} else {
		s.timer.Reset(silentAfter)
	}
}

// watch follows the progress of wire's download. The headers count as enough for one
// check, and a wait for memory is not the host's doing.
func (s *transferSlot) watch(wire *download.Request) {
	onHeaders, onBytes, grow := wire.OnHeaders, wire.OnBytes, wire.Grow
	wire.OnHeaders = func(status int, header http.Header, length int64) error {
		s.received.Add(leastProgress)
		if onHeaders == nil {
			return nil
		}
		return onHeaders(status, header, length)
	}
	wire.OnBytes = func(data []byte) error {
		s.received.Add(int64(len(data)))
		if onBytes == nil {
			return nil
		}
		return onBytes(data)
	}
	if grow != nil {
		wire.Grow = func(n int) error {
			s.wantingMemory.Store(true)
			defer s.wantingMemory.Store(false)
			return grow(n)
		}
	}
}

func (s *transferSlot) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	s.timer.Stop()
	if s.givenUp {
		s.network.Frontier.Recall()
	} else {
		<-s.network.transfers
	}
}
