package frontier

import (
	"context"
	"math/rand/v2"
	"time"
)

// A Permit is one attempt's claim on a host. A lease only reserves a place; the
// limits are enforced by Start, just before the network, so that an attempt
// answered from a cache costs the host nothing. Only a transferring permit can
// make Start wait, which is why fetching inside a callback cannot deadlock.
type Permit struct {
	frontier *Frontier
	host     *host // nil without a claim
	started  time.Time
	healthy  bool
	ended    time.Time
	request  int64              // that it was leased with, or 0
	leave    func(healthy bool) // set while it is inside the gate
}

// Permit returns a permit with no reservation, for a request outside the queue.
func (f *Frontier) Permit() *Permit { return &Permit{frontier: f} }

// Start waits until the slot's limits allow a request. A leased permit seldom has to wait.
func (p *Permit) Start(ctx context.Context, slot string) error {
	if err := p.start(ctx, slot); err != nil || p.frontier.gate == nil {
		return err
	}
	return p.pass(ctx, p.frontier.gate)
}

func (p *Permit) start(ctx context.Context, slot string) error {
	hosts, pace := p.frontier.hosts, p.frontier.pace(slot)
	hosts.mu.Lock()
	defer hosts.mu.Unlock()
	if p.host != nil && (p.host.name != slot || !p.started.IsZero()) {
		p.release()
	}
	h := hosts.get(slot)
	if p.frontier.needsAddress(h) {
		p.frontier.lookUp(h)
	}
	now := time.Now()
	for ; h.transfers >= h.limit(pace) || now.Before(h.readyAt(pace)) || h.address.holdsBack(h, p.frontier.config.PerAddress); now = time.Now() {
		if err := hosts.wait(ctx, h, h.readyAt(pace).Sub(now)); err != nil {
			h.wake()
			return err
		}
	}
	if p.host == nil {
		h.add(1, 0)
	}
	h.add(0, 1)
	h.lastStart, h.lastPace, h.jitter = now, pace, 0.5+rand.Float64()
	p.host, p.started, p.healthy, p.ended = h, now, false, now
	h.wake()
	return nil
}

// wait releases the lock until h changes or, if gap is positive, until that has passed.
func (hs *Hosts) wait(ctx context.Context, h *host, gap time.Duration) error {
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	changed := h.changed
	var due <-chan time.Time
	if gap > 0 {
		due = time.After(gap)
	}
	h.waiting++
	hs.mu.Unlock()
	select {
	case <-changed:
	case <-due:
	case <-ctx.Done():
	}
	hs.mu.Lock()
	h.waiting--
	return ctx.Err()
}

// Answered notes how the transfer went. The permit keeps its place, so that
// middlewares can slow the host before the next request starts.
func (p *Permit) Answered(healthy bool) { p.healthy, p.ended = healthy, time.Now() }

// Yield releases a permit whose transfer has started. One that has not started keeps its
// reservation.
func (p *Permit) Yield() {
	p.frontier.hosts.mu.Lock()
	defer p.frontier.hosts.mu.Unlock()
	if !p.started.IsZero() {
		p.release()
	}
}

// Linger ends a transfer but keeps the reservation, for a page that is still being
// rendered. So a host never has more pages in progress than its concurrency.
func (p *Permit) Linger() {
	p.frontier.hosts.mu.Lock()
	defer p.frontier.hosts.mu.Unlock()
	if h := p.host; !p.started.IsZero() {
		h.add(1, 0)
		p.release()
		p.host = h
	}
}

// Release gives up the claim, if there is one.
func (p *Permit) Release() {
	p.frontier.hosts.mu.Lock()
	defer p.frontier.hosts.mu.Unlock()
	if p.host != nil {
		p.release()
	}
}

func (p *Permit) release() {
	h := p.host
	h.add(-1, 0)
	if !p.started.IsZero() {
		h.add(0, -1)
		h.lastEnd = later(h.lastEnd, p.ended)
		// An answer that made a middleware slow the host, such as a block page, must not speed it up again.
		p.healthy = p.healthy && !h.slowAskedAt.After(p.ended)
		h.quickAnswers++
		if !p.healthy || p.ended.Sub(p.started) > quickAnswer {
			h.quickAnswers = 0
		}
		if p.healthy {
			h.recover(p.frontier.pace(h.name))
		}
	}
	if p.leave != nil {
		p.leave(p.healthy)
	}
	p.host, p.started, p.leave = nil, time.Time{}, nil
	h.address.released()
	h.wake()
}
