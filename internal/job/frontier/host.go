package frontier

import (
	"net/netip"
	"strings"
	"sync"
	"time"
)

// Hosts holds the load and the delays of every host. Crawls that share it also share each
// host's limits. The zero value is ready to use.
type Hosts struct {
	mu        sync.Mutex
	byName    map[string]*host
	byAddress map[netip.Addr]*address
	sweepAt   int // the size at which idle hosts are next forgotten
}

type host struct {
	name   string
	queues []*queue

	address  *address // or nil
	lookedUp time.Time

	claims    int           // permits that are reserved or transferring
	transfers int           // those that are transferring
	waiting   int           // permits that wait to start; they go before new leases
	changed   chan struct{} // closed to wake them

	lastStart, lastEnd time.Time
	heldUntil          time.Time
	lastPace           Pace
	jitter             float64 // drawn at the last start
	delay              time.Duration
	hasDelay           bool // delay replaces the configured one
	floor              time.Duration

	// While a host is overloaded, first its concurrency is capped and then a gap opens.
	ceiling      int
	penalty      time.Duration
	slowedAt     time.Time
	slowAskedAt  time.Time // the last call of Slot.Slow, whether or not it changed the pace
	quickAnswers int       // in a row
}

const (
	forgetAfter  = time.Minute
	quickAnswer  = 2 * time.Second
	provedQuick  = 2 // quick answers in a row; one could be only robots.txt
	leastPenalty = 50 * time.Millisecond
)

func (hs *Hosts) get(name string) *host {
	h := hs.byName[name]
	if h == nil {
		if len(hs.byName) >= hs.sweepAt {
			hs.sweep()
		}
		h = &host{name: strings.Clone(name)}
		hs.byName[h.name] = h
	}
	return h
}

func (hs *Hosts) sweep() {
	if hs.byName == nil {
		hs.byName = map[string]*host{}
	}
	hs.byAddress = map[netip.Addr]*address{}
	cutoff := time.Now().Add(-forgetAfter)
	for name, h := range hs.byName {
		// A floor is set once, from robots.txt, and could not be learnt again.
		if len(h.queues)+h.claims+h.waiting == 0 && h.floor == 0 && h.lastEnd.Before(cutoff) && h.readyAt(h.lastPace).Before(cutoff) {
			delete(hs.byName, name)
		} else if h.address != nil {
			hs.byAddress[h.address.ip] = h.address
		}
	}
	hs.sweepAt = max(1024, 2*len(hs.byName))
}

// add changes the host's load, and that of its address.
func (h *host) add(claims, transfers int) {
	h.claims += claims
	h.transfers += transfers
	h.address.add(claims, transfers)
}

func (h *host) limit(pace Pace) int {
	if h.ceiling > 0 {
		return min(h.ceiling, pace.Concurrency)
	}
	return pace.Concurrency
}

func (h *host) delayFor(pace Pace) time.Duration {
	if h.hasDelay {
		return h.delay
	}
	return pace.Delay
}

// jittered returns the delay that follows the last start.
func (h *host) jittered(pace Pace) time.Duration {
	if pace.Jitter {
		return time.Duration(float64(h.delayFor(pace)) * h.jitter)
	}
	return h.delayFor(pace)
}

func (h *host) spaced(pace Pace) bool { return h.delayFor(pace) > 0 || h.floor > 0 || h.penalty > 0 }

// readyAt returns when the next request may start, or zero for at once.
func (h *host) readyAt(pace Pace) time.Time {
	if !h.spaced(pace) {
		return h.heldUntil
	}
	at := later(h.heldUntil, h.lastStart.Add(max(h.jittered(pace), h.penalty, h.floor)))
	if h.floor > 0 {
		// Counted from the answer too: connecting may have held the last request up.
		at = later(at, h.lastEnd.Add(h.floor))
	}
	return at
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// wake has the permits and queues that wait for the host check its limits again.
func (h *host) wake() {
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
	for _, q := range h.queues {
		q.frontier.offer(q)
	}
}

func (h *host) slow(pace Pace, maxGap time.Duration) {
	if !h.slowedAt.Before(h.lastStart) {
		return // these answers are to requests made before the host was last slowed
	}
	h.slowedAt = time.Now()
	if limit := h.limit(pace); limit > 1 {
		h.ceiling = limit / 2
		return
	}
	h.penalty = min(max(leastPenalty, h.penalty*3/2), maxGap)
}

func (h *host) recover(pace Pace) {
	switch {
	case h.penalty >= leastPenalty:
		h.penalty = h.penalty * 3 / 4
	case h.penalty > 0:
		h.penalty = 0
	case h.ceiling >= pace.Concurrency:
		h.ceiling = 0
	case h.ceiling > 0:
		h.ceiling++
	}
}
