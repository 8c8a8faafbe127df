package network

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/skitter/skitter/internal/web/download"
)

const (
	// silentAfter is how long a download counts towards the default CONCURRENT_REQUESTS
	// while its host sends nothing.
	silentAfter = 2 * time.Second
	// maxSilent bounds the sockets and workers that silent hosts may hold beyond that setting.
	maxSilent = 896
)

// SilentAllowed returns how many downloads from silent hosts may wait beyond the concurrency.
func SilentAllowed(concurrency int) int { return silentAllowed(concurrency, openFileLimit()) }

// silentAllowed keeps all downloads within half of the files that may be open. Past
// that limit they would fail, where they could have waited.
func silentAllowed(concurrency, files int) int { return min(maxSilent, max(0, files/2-concurrency)) }

// A transferSlot is one download's part of CONCURRENT_REQUESTS. If its host is silent for
// long, the download goes on without it, so that stalled hosts cannot hold them all.
type transferSlot struct {
	network *Network

	mu       sync.Mutex
	timer    *time.Timer
	answered bool
	givenUp  bool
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
	s.timer = time.AfterFunc(silentAfter, s.giveUp)
	return s, nil
}

func (s *transferSlot) giveUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.answered {
		return
	}
	s.givenUp = s.network.Frontier.Excuse()
	if s.givenUp {
		<-s.network.transfers
	} else {
		s.timer.Reset(silentAfter)
	}
}

// keep holds the slot from now on. A body may be slow because our own line is full,
// and then more downloads would only make it worse.
func (s *transferSlot) keep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answered = true
	s.timer.Stop()
}

// keepOnHeaders holds the slot once wire's headers have come.
func (s *transferSlot) keepOnHeaders(wire *download.Request) {
	next := wire.OnHeaders
	wire.OnHeaders = func(status int, header http.Header, length int64) error {
		s.keep()
		if next == nil {
			return nil
		}
		return next(status, header, length)
	}
}

func (s *transferSlot) release() {
	s.keep()
	if s.givenUp {
		s.network.Frontier.Recall()
	} else {
		<-s.network.transfers
	}
}
