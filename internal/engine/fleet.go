package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/frontier"
)

// startBacklog is how many pending requests make a fleet's Start wait.
const startBacklog = 100_000

// A fleet is the engine's part in a job that other processes work on too.
type fleet struct {
	job.Fleet
	engine *Engine
	config frontier.Config

	ready atomic.Bool // Prepare has returned

	// These are the supervisor's.
	offered int64 // the newest request when it last looked for idleness
	paused  bool
}

// demand tells the job what to lease to this worker.
func (f *fleet) demand() job.Demand {
	e := f.engine
	d := job.Demand{Config: f.config, PageLimit: e.limits.pageCount, Answered: e.network.answered.Load()}
	d.Pages = e.frontier.Capacity()
	e.mu.Lock()
	defer e.mu.Unlock()
	if !f.ready.Load() || e.paused || e.lagging || e.reason != "" {
		d.Pages = 0
	}
	return d
}

// start sees to it that some worker runs the spider's Start to its end, and then calls
// started. Workers take over from one that is lost, and the seen set drops what they
// repeat. It watches until ctx ends, since the store may yet lose the end of a Start.
func (f *fleet) start(ctx context.Context, started func()) {
	f.ready.Store(true)
	for ctx.Err() == nil {
		if f.Standing().Started {
			started()
			select {
			case <-time.After(idleAgain):
			case <-ctx.Done():
			}
			continue
		}
		role, err := f.Claim(ctx, job.StartRole)
		if err != nil {
			return // the crawl is closing
		}
		if !f.Standing().Started {
			held, release := whileHeld(ctx, role)
			f.engine.start(held, f.engine.plan.Start, f.waitForRoom)
			release()
		}
		role.Release(f.engine.closing.Err() == nil)
	}
}

var errRoleLost = errors.New("another worker has taken over")

// whileHeld returns a context that ends when the role is lost.
func whileHeld(ctx context.Context, role job.Role) (context.Context, context.CancelFunc) {
	held, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-role.Lost():
			cancel(errRoleLost)
		case <-held.Done():
		}
	}()
	return held, func() { cancel(nil) }
}

func (f *fleet) waitForRoom(ctx context.Context) error {
	for f.Progress().Pending >= startBacklog && ctx.Err() == nil {
		time.Sleep(tick)
	}
	return ctx.Err()
}

// follow acts on what the other workers have done, and reports whether the run is dry.
func (f *fleet) follow() (drained bool) {
	e, s := f.engine, f.Standing()
	if s.Paused != f.paused {
		f.paused = s.Paused
		e.Logger().Info(map[bool]string{true: "the job is paused; `skitter job resume` lets it go on", false: "the job is resumed"}[s.Paused])
	}
	switch {
	case s.Stop != nil:
		var cause error
		if s.Stop.Error != "" {
			cause = errors.New(s.Stop.Error)
		}
		e.close(s.Stop.Reason, cause)
		return false
	case s.Drained:
		// Only what is durable counts: the server may yet lose the last pages.
		if drained = f.Sync() == nil && f.Standing().Drained; drained {
			e.network.answered.CompareAndSwap(false, s.Answered)
			e.Close(ReasonFinished)
		}
		return drained
	case s.Requests != f.offered && f.Progress().Pending == 0:
		f.offered = s.Requests
		e.noteIdle()
	}
	e.limits.checkFleet(s)
	return false
}

// ownReasons close one worker. Any other closes the whole fleet.
var ownReasons = []string{ReasonFinished, ReasonCancelled, ReasonShutdown, ReasonSystemError, "memusage_exceeded"}

// closes reports whether a worker that closes for this reason takes the others along.
// One that could not prepare does not, so a bad machine cannot end a running crawl.
func (f *fleet) closes(reason string) bool {
	return f.ready.Load() && !slices.Contains(ownReasons, reason)
}

// announceClosing stops the other workers, if the reason is theirs too.
func (f *fleet) announceClosing() {
	e := f.engine
	e.mu.Lock()
	ending := job.Ending{Status: job.Stopped, Reason: e.reason}
	if e.spiderError != nil {
		ending.Error = e.spiderError.Error()
	}
	e.mu.Unlock()
	if f.closes(ending.Reason) {
		f.Stop(ending)
	}
}
