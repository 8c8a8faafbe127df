package frontier

import (
	"net/netip"
	"slices"
	"time"
)

// lookUpAgainAfter is how long a host whose name did not resolve goes without an address.
const lookUpAgainAfter = time.Minute

// An address is the load of all the hosts at one IP address. Hosts have one only under
// [Config.PerAddress]. Its methods do nothing on nil.
type address struct {
	ip                netip.Addr
	claims, transfers int      // the sums of its hosts'
	parked            []*queue // those that wait for a place here, in turn
	starting          []*host  // those with a permit that waits for one
}

// SetResolver says how to find a slot's address. resolve may block, and returns the zero
// address if there is none. It must be set before the first ticket or permit.
func (f *Frontier) SetResolver(resolve func(slot string) netip.Addr) { f.resolve = resolve }

func (f *Frontier) needsAddress(h *host) bool {
	return f.config.PerAddress > 0 && h.address == nil && time.Since(h.lookedUp) >= lookUpAgainAfter
}

// addressAdmits reports whether the address of q's host has a free place. If not, q is
// offered again once the address is known, or has one.
func (f *Frontier) addressAdmits(q *queue) bool {
	switch a := q.host.address; {
	case f.needsAddress(q.host):
		f.lookUpLater(q)
		return false
	case a == nil || f.config.PerAddress == 0 || a.claims < f.config.PerAddress:
		return true
	case !q.parked:
		q.parked, a.parked = true, append(a.parked, q)
	}
	return false
}

// lookUpLater has the name of q's host resolved, with no more lookups at once than pages.
func (f *Frontier) lookUpLater(q *queue) {
	if q.resolving {
		return
	}
	q.resolving, f.unresolved = true, append(f.unresolved, q)
	if f.lookups < f.config.Pages {
		f.lookups++
		go f.lookUpAll()
	}
}

func (f *Frontier) lookUpAll() {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	for len(f.unresolved) > 0 && !f.stopped {
		q := f.unresolved[0]
		f.unresolved = f.unresolved[1:]
		f.lookUp(q.host)
		q.resolving = false
		q.host.wake()
	}
	f.lookups--
}

// lookUp gives h its address. It unlocks while it resolves the name.
func (f *Frontier) lookUp(h *host) {
	hs := f.hosts
	h.waiting++ // which keeps it from being forgotten meanwhile
	hs.mu.Unlock()
	ip := f.resolve(h.name)
	hs.mu.Lock()
	h.waiting--
	h.lookedUp = time.Now()
	if h.address != nil || !ip.IsValid() {
		return
	}
	if hs.byAddress[ip] == nil {
		hs.byAddress[ip] = &address{ip: ip}
	}
	h.address = hs.byAddress[ip]
	h.address.add(h.claims, h.transfers)
}

func (a *address) add(claims, transfers int) {
	if a != nil {
		a.claims += claims
		a.transfers += transfers
	}
}

// holdsBack reports whether a transfer from h must wait for one to end at its address,
// and if so has h woken then.
func (a *address) holdsBack(h *host, limit int) bool {
	if a == nil || limit == 0 || a.transfers < limit {
		return false
	}
	if !slices.Contains(a.starting, h) {
		a.starting = append(a.starting, h)
	}
	return true
}

// released lets whatever waits for the address look again.
func (a *address) released() {
	if a == nil {
		return
	}
	for _, h := range a.starting {
		h.wake()
	}
	a.starting = nil
	a.offerNext()
}

// offerNext offers a free place to one parked queue, since there may be thousands. It
// must be called again when that queue has had its turn, whether or not it took the place.
func (a *address) offerNext() {
	for a != nil && len(a.parked) > 0 && a.claims < a.parked[0].frontier.config.PerAddress {
		q := a.parked[0]
		q.parked, a.parked = false, a.parked[1:]
		q.frontier.offer(q)
		if q.index >= 0 && !q.frontier.paused && !q.frontier.stopped {
			return
		}
	}
}

// passUpTurns hands the places that were offered to this frontier on to other crawls.
func (f *Frontier) passUpTurns() {
	for _, q := range slices.Clone(f.ready) {
		q.host.address.offerNext()
	}
}
