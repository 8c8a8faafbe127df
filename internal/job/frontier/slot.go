package frontier

import "time"

// A Slot is the handle by which components pace one host. It implements
// skitter.Slot, where its methods are described.
type Slot struct {
	frontier *Frontier
	name     string
}

// Slot returns the handle for name.
func (f *Frontier) Slot(name string) Slot { return Slot{f, name} }

// Delay returns the delay in force.
func (s Slot) Delay() (delay time.Duration) {
	s.with(func(h *host, pace Pace) { delay = h.delayFor(pace) })
	return delay
}

// SetDelay replaces the configured delay.
func (s Slot) SetDelay(d time.Duration) {
	s.with(func(h *host, _ Pace) { h.delay, h.hasDelay = d, true })
}

// SetFloor sets the least gap between requests.
func (s Slot) SetFloor(d time.Duration) {
	changed := false
	s.with(func(h *host, _ Pace) { changed, h.floor = h.floor != d, d })
	if gate := s.frontier.gate; gate != nil && changed {
		gate.SetFloor(s.name, d)
	}
}

// Hold starts no request for the next d.
func (s Slot) Hold(d time.Duration) {
	s.with(func(h *host, _ Pace) { h.heldUntil = later(h.heldUntil, time.Now().Add(d)) })
	if gate := s.frontier.gate; gate != nil {
		gate.Hold(s.name, d)
	}
}

// Slow halves an overloaded host's concurrency or, once that is 1, widens the gap between
// its requests.
func (s Slot) Slow(maxGap time.Duration) {
	s.with(func(h *host, _ Pace) { h.slowAskedAt = time.Now() })
	if gate := s.frontier.gate; gate != nil {
		gate.Slow(s.name, maxGap) // only the gate: it also sees the good answers that undo this
		return
	}
	s.with(func(h *host, pace Pace) { h.slow(pace, maxGap) })
}

func (s Slot) with(change func(*host, Pace)) {
	hosts := s.frontier.hosts
	hosts.mu.Lock()
	defer hosts.mu.Unlock()
	h := hosts.get(s.name)
	change(h, s.frontier.pace(s.name))
	h.wake()
}
