package redis

import (
	"context"
	"time"

	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/frontier"
)

type demand struct {
	Pages     int             `json:"pages"`
	Pace      pace            `json:"pace"`
	Slots     map[string]pace `json:"slots,omitempty"`
	Newest    bool            `json:"newest,omitempty"`
	PageLimit int64           `json:"page_limit,omitempty"`
	Answered  bool            `json:"answered,omitempty"`
}

type pace struct {
	Limit  int  `json:"limit"`
	Spaced bool `json:"spaced,omitempty"`
}

func paceOf(p frontier.Pace) pace { return pace{p.Concurrency, p.Delay > 0} }

func demandOf(d job.Demand) demand {
	out := demand{Pages: d.Pages, Pace: paceOf(d.Pace), Slots: map[string]pace{}, Newest: d.DepthFirst, PageLimit: d.PageLimit, Answered: d.Answered}
	for name, p := range d.Slots {
		out.Slots[name] = paceOf(p)
	}
	return out
}

// Enter implements [frontier.Gate].
func (s *store) Enter(ctx context.Context, t frontier.Turn) (leave func(healthy bool), err error) {
	s.mu.Lock()
	s.turns++
	turn := s.turns
	s.mu.Unlock()
	leave = func(healthy bool) { s.post(&op{Kind: "leave", Turn: turn, Slot: t.Slot, Healthy: healthy}) }
	for {
		o := &op{
			Kind: "enter", Turn: turn, Slot: t.Slot, ID: t.Request, Limit: t.Concurrency, Wait: milliseconds(t.Gap), Floor: milliseconds(t.Floor),
			done: make(chan struct{}),
		}
		s.post(o)
		select {
		case <-o.done:
		case <-s.failed:
			return nil, s.failure
		case <-ctx.Done():
			leave(false) // the server may still admit it, and must then free its place
			return nil, ctx.Err()
		}
		if o.result.Wait == 0 {
			return leave, nil
		}
		select {
		case <-time.After(time.Duration(o.result.Wait) * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// SetFloor implements [frontier.Gate].
func (s *store) SetFloor(slot string, d time.Duration) {
	s.post(&op{Kind: "floor", Slot: slot, Wait: milliseconds(d)})
}

// Hold implements [frontier.Gate].
func (s *store) Hold(slot string, d time.Duration) {
	s.post(&op{Kind: "hold", Slot: slot, Wait: milliseconds(d)})
}

// Slow implements [frontier.Gate].
func (s *store) Slow(slot string, maxGap time.Duration) {
	s.post(&op{Kind: "slow", Slot: slot, Wait: milliseconds(maxGap)})
}
