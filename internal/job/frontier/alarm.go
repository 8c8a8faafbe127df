package frontier

import (
	"container/heap"
	"time"
)

// An alarm makes a queue eligible for a lease again at a set time. If id is not 0, it is a
// delayed ticket, which is added to the queue first.
type alarm struct {
	at       time.Time
	queue    *queue
	id       int64
	priority int
}

// alarms is a heap, the earliest first.
type alarms []alarm

func (a alarms) Len() int           { return len(a) }
func (a alarms) Less(i, j int) bool { return a[i].at.Before(a[j].at) }
func (a alarms) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *alarms) Push(x any)        { *a = append(*a, x.(alarm)) }

func (a *alarms) Pop() any {
	last := len(*a) - 1
	popped := (*a)[last]
	(*a)[last], *a = alarm{}, (*a)[:last]
	return popped
}

func (f *Frontier) setAlarm(a alarm) {
	heap.Push(&f.alarms, a)
	if f.alarms[0].at.Equal(a.at) {
		f.timer.Reset(time.Until(a.at))
	}
}

func (f *Frontier) ring() {
	f.hosts.mu.Lock()
	defer f.hosts.mu.Unlock()
	for now := time.Now(); len(f.alarms) > 0 && !f.stopped; {
		if at := f.alarms[0].at; at.After(now) {
			f.timer.Reset(at.Sub(now))
			return
		}
		a := heap.Pop(&f.alarms).(alarm)
		if a.id != 0 {
			a.queue.delayed--
			a.queue.tickets.push(f.place(a.id, a.priority))
		} else if a.at.Equal(a.queue.alarmAt) {
			a.queue.alarmAt = time.Time{}
		}
		f.offer(a.queue)
	}
}
