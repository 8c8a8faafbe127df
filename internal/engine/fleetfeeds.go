package engine

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

// feeds are a [*feed.Set], or a fleet's.
type feeds interface {
	Notify()
	Delivered() int64
	Spent() int64
	Failed() <-chan error
	Close(context.Context, feed.Outcome) error
	Unpublished() []feed.Unpublished
}

// fleetFeeds writes to each feed while this worker has its role. When the whole
// fleet closes, every worker takes a turn at each, after its own last commit: so
// the feed is complete whoever dies, and each worker's exit status can say so.
type fleetFeeds struct {
	*feed.Set // those that have no role
	fleet     *fleet
	leased    map[string]skitter.Feed // by role
	open      sync.Map                // role → *feed.Set
	failed    chan error
	running   sync.WaitGroup

	stopClaiming, giveUp context.CancelFunc
	closing              chan struct{}
	// These are set before closing is closed.
	outcome     feed.Outcome
	fleetCloses bool // every worker is leaving, not only this one

	mu          sync.Mutex
	err         error
	unpublished []feed.Unpublished
}

// feedRoles sorts feeds into those that have a role and those that have none.
func feedRoles(p Plan) (leased map[string]skitter.Feed, plain []skitter.Feed, err error) {
	leased = map[string]skitter.Feed{}
	for _, f := range p.Feeds {
		role, err := feed.Role(f, p.FeedOptions)
		switch {
		case err != nil:
			return nil, nil, err
		case role == "":
			plain = append(plain, f)
		default:
			leased[role] = f
		}
	}
	return leased, plain, nil
}

// openFeeds checks the feeds, joins the run, and only then knows the run for sure.
func (f *fleet) openFeeds(ctx context.Context) error {
	e, p := f.engine, f.engine.plan
	leased, plain, err := feedRoles(p)
	if err != nil {
		return err
	}
	probing := p.FeedOptions
	probing.Shared = nil
	var delivered int64
	for _, one := range leased {
		last, err := feed.Probe(ctx, one, e.feedRun(), f, probing)
		if err != nil {
			return err
		}
		delivered = max(delivered, last)
	}
	all := &fleetFeeds{fleet: f, leased: leased, failed: make(chan error, len(p.Feeds)), closing: make(chan struct{})}
	opened := make(chan struct{})
	err = f.Begin(job.Listener{
		Queued: e.frontier.Push, Failed: e.abort, Demand: f.demand, Cookies: e.adoptCookies, Spent: func() int64 { return 0 },
		Delivered: delivered,
		Synced: func() {
			select {
			case <-opened:
				all.Notify()
			default: // a feed begins by catching up
			}
		},
	})
	if err == nil {
		all.Set, err = feed.Open(ctx, plain, e.feedRun(), f, p.FeedOptions)
	}
	if err != nil {
		return err
	}
	close(opened)
	e.feeds = all
	all.start(context.WithoutCancel(ctx))
	return nil
}

func (ff *fleetFeeds) start(ctx context.Context) {
	ctx, ff.giveUp = context.WithCancel(ctx)
	var claiming context.Context
	claiming, ff.stopClaiming = context.WithCancel(ctx)
	for role := range ff.leased {
		ff.running.Go(func() {
			if err := ff.serve(ctx, claiming, role); err != nil {
				ff.mu.Lock()
				defer ff.mu.Unlock()
				ff.err = errors.Join(ff.err, err)
				ff.failed <- err
			}
		})
	}
	ff.running.Go(func() {
		for {
			select {
			case err := <-ff.Set.Failed():
				ff.failed <- err
			case <-ff.closing:
				return
			}
		}
	})
}

// serve takes turns at one feed until one of them has seen it closed.
func (ff *fleetFeeds) serve(ctx, claiming context.Context, name string) error {
	for warnAt := time.Now(); ; {
		role, err := ff.fleet.Claim(claiming, name)
		if err != nil {
			return ctx.Err() // a store that has failed says so itself
		}
		held, release := whileHeld(ctx, role)
		err = ff.write(held, name, role)
		release()
		role.Release(err == nil && ff.fleetCloses)
		select {
		case <-role.Lost():
			if err == nil {
				return nil
			}
		default:
			if !errors.Is(err, feed.ErrBusy) {
				return err
			}
			if now := time.Now(); now.After(warnAt) {
				warnAt = now.Add(30 * time.Second)
				ff.fleet.engine.Logger().Warn("waiting for a feed", "error", err) // its last owner has yet to let go
			}
			select {
			case <-time.After(time.Second):
			case <-claiming.Done():
				return ctx.Err()
			}
		}
	}
}

// write returns nil only if it has closed the feed with the crawl's outcome.
func (ff *fleetFeeds) write(held context.Context, name string, role job.Role) error {
	e := ff.fleet.engine
	set, err := feed.Open(held, []skitter.Feed{ff.leased[name]}, e.feedRun(), role, e.plan.FeedOptions)
	if err != nil {
		return err
	}
	ff.open.Store(name, set)
	defer ff.open.Delete(name)
	set.Notify()
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ticks:
			role.Spend(set.Spent())
		case <-ff.closing:
			// The last owner may have delivered items that this worker has not heard of.
			outcome, err := ff.outcome, ff.fleet.Sync()
			outcome.Good = outcome.Good && err == nil
			err = errors.Join(err, set.Close(held, outcome))
			if held.Err() == nil { // else it takes another turn, or fails
				ff.mu.Lock()
				ff.unpublished = append(ff.unpublished, set.Unpublished()...)
				ff.mu.Unlock()
			}
			return err
		case <-set.Failed():
			return set.Close(held, feed.Outcome{})
		case <-held.Done():
			return errors.Join(context.Cause(held), set.Close(held, feed.Outcome{}))
		}
	}
}

func (ff *fleetFeeds) Notify() {
	ff.Set.Notify()
	for _, set := range ff.open.Range {
		set.(*feed.Set).Notify()
	}
}

func (ff *fleetFeeds) Delivered() int64 {
	lowest := int64(math.MaxInt64)
	for _, set := range ff.open.Range {
		lowest = min(lowest, set.(*feed.Set).Delivered())
	}
	return min(lowest, ff.Set.Delivered())
}

func (ff *fleetFeeds) Unpublished() []feed.Unpublished {
	return append(ff.unpublished, ff.Set.Unpublished()...)
}

func (ff *fleetFeeds) Failed() <-chan error { return ff.failed }

func (ff *fleetFeeds) Close(ctx context.Context, outcome feed.Outcome) error {
	defer ff.giveUp()
	defer context.AfterFunc(ctx, ff.giveUp)()
	ff.fleetCloses = outcome.Finished || ff.fleet.Standing().Stop != nil
	if !ff.fleetCloses { // the others go on, and the verdict is theirs
		outcome.Good = false
		ff.stopClaiming()
	}
	ff.outcome = outcome
	close(ff.closing)
	ff.running.Wait()
	return errors.Join(ff.err, ff.Set.Close(ctx, outcome))
}
