package frontier

import (
	"context"
	"time"
)

// A Gate enforces the limits of each host across processes. A permit enters it after it has
// met this process's own limits. A [Slot] passes on to it the delays that components set.
// Only Enter blocks.
type Gate interface {
	// Enter waits until the transfer may start. The caller then calls leave once.
	Enter(ctx context.Context, t Turn) (leave func(healthy bool), err error)

	SetFloor(slot string, d time.Duration)
	Hold(slot string, d time.Duration)
	Slow(slot string, maxGap time.Duration)
}

// A Turn asks a [Gate] to let one transfer start.
type Turn struct {
	Slot        string
	Request     int64 // the id of the leased request, or 0 for a fetch
	Concurrency int
	Gap         time.Duration // the least time from this transfer's start to the next one's
	Floor       time.Duration // the host's Crawl-delay, if this process knows of one
}

// Config returns what the frontier was made with.
func (f *Frontier) Config() Config { return f.config }

// SetGate must come before the first ticket or permit.
func (f *Frontier) SetGate(gate Gate) { f.gate = gate }

// pass waits at the gate, for a permit that this process's limits have let start.
func (p *Permit) pass(ctx context.Context, gate Gate) (err error) {
	hosts := p.frontier.hosts
	hosts.mu.Lock()
	h := p.host
	turn := Turn{Slot: h.name, Request: p.request, Concurrency: h.lastPace.Concurrency, Gap: h.jittered(h.lastPace), Floor: h.floor}
	hosts.mu.Unlock()
	p.leave, err = gate.Enter(ctx, turn)
	return err
}
