package engine

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/skitter/skitter/internal/web/download"
)

const (
	// patience is how long a download counts towards the default CONCURRENT_REQUESTS
	// while its host says nothing.
	patience = 2 * time.Second
	// maxSilent bounds the sockets and workers that such hosts may hold beyond it.
	maxSilent = 896
)

// silentAllowed keeps all downloads within half of the files that may be open. Past
// that limit they would fail, where they could have waited.
func silentAllowed(concurrency, files int) int { return min(maxSilent, max(0, files/2-concurrency)) }

// A place is one download's part of CONCURRENT_REQUESTS. One whose host is silent
// for long is given up, so that stalled hosts cannot hold them all.
type place struct {
	network *network

	mu             sync.Mutex
	timer          *time.Timer
	heard, excused bool
}

func (n *network) takePlace(ctx context.Context) (*place, error) {
	select {
	case n.transfers <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p := &place{network: n}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(patience, p.giveUp)
	return p, nil
}

func (p *place) giveUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.heard {
		return
	}
	if p.excused = p.network.engine.frontier.Excuse(); p.excused {
		<-p.network.transfers
	} else {
		p.timer.Reset(patience)
	}
}

// answered keeps the place from now on: a body that is slow may be so because our
// own line is full, and then more downloads would only make it worse.
func (p *place) answered() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = true
	p.timer.Stop()
}

// follow has the place told when wire's headers come.
func (p *place) follow(wire *download.Request) {
	next := wire.OnHeaders
	wire.OnHeaders = func(status int, header http.Header, length int64) error {
		if p.answered(); next == nil {
			return nil
		}
		return next(status, header, length)
	}
}

func (p *place) release() {
	if p.answered(); p.excused {
		p.network.engine.frontier.Recall()
	} else {
		<-p.network.transfers
	}
}
