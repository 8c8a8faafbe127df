package frontier

import (
	"math"
	"slices"
	"time"
)

// A queue is one frontier's requests for one host.
type queue struct {
	frontier *Frontier
	host     *host
	pace     Pace
	tickets  ticketHeap
	delayed  int // tickets that wait among the alarms

	index   int // in the frontier's ready heap, or -1
	turn    uint64
	alarmAt time.Time

	resolving bool // it waits for its host's address
	parked    bool // it waits for a place at that address
}

func (f *Frontier) queueFor(slot string) *queue {
	q := f.queues[slot]
	if q == nil {
		q = &queue{frontier: f, host: f.hosts.get(slot), pace: f.pace(slot), index: -1}
		q.host.queues = append(q.host.queues, q)
		f.queues[q.host.name] = q
	}
	return q
}

func (f *Frontier) discard(q *queue) {
	delete(f.queues, q.host.name)
	q.host.queues = slices.DeleteFunc(q.host.queues, func(other *queue) bool { return other == q })
}

// readyQueues is a heap: the best priority first, and equals take turns.
type readyQueues []*queue

func (r readyQueues) Len() int { return len(r) }

func (r readyQueues) Less(i, j int) bool {
	if a, b := r[i].tickets.at(0).priority, r[j].tickets.at(0).priority; a != b {
		return a > b
	}
	return r[i].turn < r[j].turn
}

func (r readyQueues) Swap(i, j int) {
	r[i], r[j] = r[j], r[i]
	r[i].index, r[j].index = i, j
}

func (r *readyQueues) Push(x any) {
	q := x.(*queue)
	q.index = len(*r)
	*r = append(*r, q)
}

func (r *readyQueues) Pop() any {
	last := len(*r) - 1
	q := (*r)[last]
	(*r)[last], *r = nil, (*r)[:last]
	q.index = -1
	return q
}

// A place is a queued request in 12 bytes, since there may be tens of millions.
// Its order is its id, or the id's complement when the newest goes first.
type place struct {
	priority  int32
	high, low uint32
}

func (f *Frontier) place(id int64, priority int) place {
	if f.config.DepthFirst {
		id = ^id
	}
	return place{int32(min(max(priority, math.MinInt32), math.MaxInt32)), uint32(id >> 32), uint32(id)}
}

func (f *Frontier) id(p place) int64 {
	if f.config.DepthFirst {
		return ^p.order()
	}
	return p.order()
}

func (p place) order() int64 { return int64(p.high)<<32 | int64(p.low) }

func (p place) before(other place) bool {
	if p.priority != other.priority {
		return p.priority > other.priority
	}
	return p.order() < other.order()
}

// A ticketHeap is a binary heap in chunks, so that growing never holds two copies.
type ticketHeap struct {
	chunks [][]place
	len    int
}

const chunkSize = 1 << 12

func (h *ticketHeap) at(i int) *place { return &h.chunks[i/chunkSize][i%chunkSize] }

func (h *ticketHeap) push(p place) {
	chunk := h.len / chunkSize
	if chunk == len(h.chunks) {
		h.chunks = append(h.chunks, make([]place, 0, min(h.len, chunkSize)))
	}
	h.chunks[chunk] = append(h.chunks[chunk], p)
	i := h.len
	h.len++
	for ; i > 0 && p.before(*h.at((i - 1) / 2)); i = (i - 1) / 2 {
		*h.at(i) = *h.at((i - 1) / 2)
	}
	*h.at(i) = p
}

func (h *ticketHeap) pop() place {
	top, last := *h.at(0), *h.at(h.len - 1)
	h.len--
	i := 0
	for child := 1; child < h.len; i, child = child, 2*child+1 {
		if child+1 < h.len && h.at(child+1).before(*h.at(child)) {
			child++
		}
		if !h.at(child).before(last) {
			break
		}
		*h.at(i) = *h.at(child)
	}
	*h.at(i) = last
	chunk := h.len / chunkSize
	h.chunks[chunk] = h.chunks[chunk][:h.len%chunkSize]
	h.chunks = slices.Delete(h.chunks, chunk+1, len(h.chunks))
	return top
}
