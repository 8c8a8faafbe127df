// Package frontier decides which request goes next, and when a host may be asked
// again. It holds only the ids of queued requests; the job holds the rest.
//
// A request is leased only when its host can take it, so no goroutine sleeps waiting for a
// host, and a slow host delays no other. The package stores nothing and does no I/O: a
// resumed job fills it again.
package frontier

import (
	"container/heap"
	"context"
	"net/netip"
	"sync"
	"time"
)

// A Ticket is a request's place in the queue.
type Ticket struct {
	ID        int64
	Slot      string
	Priority  int
	NotBefore time.Time
}

// Pace is the limits on one crawl's requests to one slot, which is usually a host.
type Pace struct {
	Concurrency int
	Delay       time.Duration
	Jitter      bool // vary the delay between half and one and a half times
}

// Config is fixed for the life of a frontier.
type Config struct {
	Pages      int // leases out at once
	Spare      int // extra leases for [Frontier.Excuse] to allow
	PerAddress int // transfers at once from all the hosts at one IP address; 0 is no limit
	Pace       Pace
	Slots      map[string]Pace // exceptions to Pace
	DepthFirst bool            // of equal priorities, the newest goes first
}

// A Frontier is one crawl's queue. Its state is guarded by the lock of its Hosts.
type Frontier struct {
	config Config
	hosts  *Hosts
	gate   Gate // or nil

	queues  map[string]*queue
	ready   readyQueues // those that may have a request to lease now
	alarms  alarms
	timer   *time.Timer
	turn    uint64
	work    *sync.Cond
	queued  int64
	leased  int
	excused int
	paused  bool
	stopped bool

	resolve    func(slot string) netip.Addr
	unresolved []*queue
	lookups    int // goroutines that resolve them

	backlog int64         // how many queued requests count as plenty
	room    chan struct{} // has a token once the queue is well below that
}

// The bounds on how many start requests are queued ahead. The backlog grows from the least
// to the greatest while workers are idle because the hosts found so far are slow.
const (
	minBacklog = 1000
	maxBacklog = 100_000
)

// New returns an empty frontier. Frontiers that share hosts share their limits.
func New(hosts *Hosts, config Config) *Frontier {
	f := &Frontier{
		config: config, hosts: hosts, queues: map[string]*queue{}, work: sync.NewCond(&hosts.mu),
		backlog: max(minBacklog, 4*int64(config.Pages)), room: make(chan struct{}, 1),
	}
	f.timer = time.AfterFunc(time.Hour, f.ring)
	f.timer.Stop()
	return f
}

// Push queues tickets.
func (f *Frontier) Push(tickets ...Ticket) {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	if f.stopped {
		return
	}
	for _, t := range tickets {
		q := f.queueFor(t.Slot)
		f.queued++
		if !t.NotBefore.IsZero() && time.Now().Before(t.NotBefore) {
			q.delayed++
			f.setAlarm(alarm{at: t.NotBefore, queue: q, id: t.ID, priority: t.Priority})
			continue
		}
		q.tickets.push(f.place(t.ID, t.Priority))
		f.offer(q)
	}
}

// A Lease is the right to work on one request.
type Lease struct {
	Ticket
	Permit *Permit // its reservation at the host
	Last   bool    // nothing else was queued
}

// Next waits for a request whose host can take it. It returns false once the
// frontier is stopped. Each lease must be followed by Finish.
func (f *Frontier) Next() (Lease, bool) {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	for !f.stopped {
		if f.paused || len(f.ready) == 0 || f.leased >= f.capacity() {
			f.work.Wait()
			continue
		}
		q := heap.Pop(&f.ready).(*queue)
		if f.admits(q) && f.addressAdmits(q) {
			lease := f.lease(q)
			q.host.address.offerNext()
			return lease, true
		}
		q.host.address.offerNext()
	}
	return Lease{}, false
}

// Finish ends a lease and reports whether nothing is now leased or queued.
func (f *Frontier) Finish() (idle bool) {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	f.leased--
	if f.leased == f.capacity()-1 {
		f.work.Signal()
	}
	return f.leased == 0 && f.queued == 0
}

// Excuse raises the limit on leases by one, until Recall, so that a download from a silent
// host does not use up a worker. It reports false if all of [Config.Spare] is in use.
func (f *Frontier) Excuse() bool {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	if f.excused == f.config.Spare {
		return false
	}
	f.excused++
	f.work.Signal()
	return true
}

// Recall undoes an Excuse.
func (f *Frontier) Recall() {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	f.excused--
}

// Capacity returns how many leases may be out now.
func (f *Frontier) Capacity() int {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	return f.capacity()
}

func (f *Frontier) capacity() int { return f.config.Pages + f.excused }

// Size returns how many requests are queued and leased.
func (f *Frontier) Size() (queued int64, leased int) {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	return f.queued, f.leased
}

// SetPaused stops or restarts leasing.
func (f *Frontier) SetPaused(paused bool) {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	f.paused = paused
	f.passUpTurns()
	f.work.Broadcast()
}

// Stop ends leasing for good. Permits go on working.
func (f *Frontier) Stop() {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	f.stopped = true
	f.timer.Stop()
	f.passUpTurns()
	for _, q := range f.queues {
		f.discard(q)
	}
	f.work.Broadcast()
}

// WaitForRoom blocks while the queue is long enough to keep the workers busy.
func (f *Frontier) WaitForRoom(ctx context.Context) error {
	for starved := false; !f.hasRoom(starved); {
		select {
		case <-f.room:
			starved = false
		case <-time.After(250 * time.Millisecond):
			starved = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}

func (f *Frontier) hasRoom(starved bool) bool {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	if starved && f.queued >= f.backlog && !f.paused && f.leased < f.capacity() && f.backlog < maxBacklog {
		f.backlog += minBacklog
	}
	return f.queued < f.backlog
}

// admits reports whether q's host can take a request now. If not, q is offered
// again by an alarm or by the host's next release.
func (f *Frontier) admits(q *queue) bool {
	h := q.host
	if h.claims >= h.limit(q.pace) || h.waiting > 0 {
		return false
	}
	// Half of the pages are kept for hosts that are idle or have proved quick, so
	// that stalled ones cannot take them all. Behind a gate, hosts take turns
	// before their requests get here.
	if f.gate == nil && h.claims > 0 && h.quickAnswers < provedQuick && f.leased >= f.config.Pages/2 && len(f.queues) > 1 && f.config.Pages > 2*q.pace.Concurrency {
		return false
	}
	if h.spaced(q.pace) && h.claims > h.transfers {
		return false // a leased request has yet to start, and the delay counts from its start
	}
	if at := h.readyAt(q.pace); !at.IsZero() && time.Now().Before(at) {
		if q.alarmAt.IsZero() || at.Before(q.alarmAt) {
			q.alarmAt = at
			f.setAlarm(alarm{at: at, queue: q})
		}
		return false
	}
	return true
}

func (f *Frontier) lease(q *queue) Lease {
	next := q.tickets.pop()
	q.host.add(1, 0)
	f.leased++
	f.queued--
	if f.queued == f.backlog-minBacklog/2 {
		select {
		case f.room <- struct{}{}:
		default:
		}
	}
	if q.tickets.len == 0 && q.delayed == 0 {
		f.discard(q)
	}
	f.offer(q)
	if len(f.ready) > 0 {
		f.work.Signal()
	}
	return Lease{
		Ticket: Ticket{ID: f.id(next), Slot: q.host.name, Priority: int(next.priority)},
		Permit: &Permit{frontier: f, host: q.host, request: f.id(next)},
		Last:   f.queued == 0,
	}
}

// offer puts q in line for a lease, if it has a request and its host is not full.
func (f *Frontier) offer(q *queue) {
	switch {
	case q.tickets.len == 0:
	case q.index >= 0:
		heap.Fix(&f.ready, q.index)
	case q.host.claims < q.host.limit(q.pace):
		f.turn++
		q.turn = f.turn
		heap.Push(&f.ready, q)
		f.work.Signal()
	}
}

func (f *Frontier) pace(slot string) Pace {
	if pace, ok := f.config.Slots[slot]; ok {
		return pace
	}
	return f.config.Pace
}
