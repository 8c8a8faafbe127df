package frontier

import (
	"context"
	"time"
)

// A Gate paces hosts across processes. A permit passes it after its own host's
// limits, and a [Slot] tells it what components have learnt. Only Enter blocks.
type Gate interface {
	// Enter waits until the transfer may start. The caller then calls leave once.
	Enter(ctx context.Context, t Turn) (leave func(healthy bool), err error)

	SetFloor(slot string, d time.Duration)
	Hold(slot string, d time.Duration)
	Slow(slot string, maxGap time.Duration)
}

// A Turn is one transfer at a [Gate].
type Turn struct {
	Slot        string
	Request     int64 // whose lease reserved a place, or 0
	Concurrency int
	Gap         time.Duration // from its start to the next one's
	Floor       time.Duration // the host's, if this process knows of one
}

// Config returns what the frontier was made with.
func (f *Frontier) Config() Config { return f.config }

// SetGate must come before the first ticket or permit.
func (f *Frontier) SetGate(gate Gate) { f.gate = gate }

// pass takes a permit that has started through the gate.
func (p *Permit) pass(ctx context.Context, gate Gate) (err error) {
	hosts := p.frontier.hosts
	hosts.mu.Lock()
	h := p.host
	turn := Turn{Slot: h.name, Request: p.request, Concurrency: h.lastPace.Concurrency, Gap: h.jittered(h.lastPace), Floor: h.floor}
	hosts.mu.Unlock()
	p.leave, err = gate.Enter(ctx, turn)
	return err
}
