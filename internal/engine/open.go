package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

// open finds all that can be refused, before anything is changed.
func (e *Engine) open(ctx context.Context) (err error) {
	p := &e.plan
	if err := e.components.preflight(ctx); err != nil {
		return err
	}
	names, err := e.feedNames()
	if err != nil {
		return err
	}
	e.store, err = p.OpenJob(job.Options{
		Spider: p.Spider.Name(), Args: p.Args, Key: p.Config.Key, Callbacks: e.binding.Callbacks(),
		Again: p.Again, RetryFailed: p.RetryFailed, ItemLimit: e.limits.items, Stats: p.Stats,
		Keep: retention(p.Settings), Feeds: names,
		FleetOptions: job.FleetOptions{
			LeaseTimeout: p.Settings.Duration("JOB_LEASE_TIMEOUT"), Logger: p.Logger, Impatient: e.impatient.Done(), SpiderVersion: e.spiderVersion(),
		},
	})
	if err != nil {
		return err
	}
	run := e.store.Run()
	e.number.Store(int64(run.Number))
	e.sortsValues = run.SortsValues
	p.Opened(run)
	for _, warning := range run.Warnings {
		p.Logger.Warn(warning)
	}
	if err := e.openChecks(run); err != nil {
		return errors.Join(err, e.store.Close())
	}
	p.FeedOptions.Live = e.keepAlive // it has no end to wait for
	p.FeedOptions.Guarded = func(string) { p.Stats.Inc(feed.GuardedStat, 1) }
	p.FeedOptions.Stored = func(stored feed.Stored) {
		p.Stats.Inc("feedexport/success_count/"+stored.Scheme, 1)
		skitter.Send(p.Signals, skitter.FeedStored{Crawler: e, URI: stored.URI, Items: int64(stored.Items)})
	}
	if shared, ok := e.store.(job.Fleet); ok {
		e.fleet = &fleet{Fleet: shared, engine: e, config: e.frontier.Config()}
		e.frontier.SetGate(shared)
		err = e.fleet.openFeeds(ctx)
	} else {
		e.feeds, err = feed.Open(ctx, p.Feeds, e.feedRun(), e.store, p.FeedOptions)
	}
	if err != nil {
		return errors.Join(err, e.store.Close())
	}
	return nil
}

// feedNames returns the names by which the job knows the feeds.
func (e *Engine) feedNames() (names []string, err error) {
	plain := e.plan.Feeds
	if e.plan.Fleet {
		var leased map[string]skitter.Feed
		leased, plain, err = feedRoles(e.plan)
		names = slices.Sorted(maps.Keys(leased))
	}
	for _, f := range plain {
		names = append(names, feed.Name(f))
	}
	return names, err
}

func (e *Engine) feedRun() feed.Run {
	p, run := &e.plan, e.store.Run()
	return feed.Run{
		Job: run.Job, Number: run.Number, Spider: p.Spider.Name(), Args: p.Args, Started: run.Started, Durable: run.Durable, Key: p.Config.Key,
		Dropped: run.Dropped, Fleet: e.fleet != nil, Temporary: !run.Durable, EndsAtLimit: p.Again,
	}
}

// begin is the job's first write. A worker has made it already, by joining its fleet.
func (e *Engine) begin() error {
	if e.fleet != nil {
		return nil
	}
	return e.store.Begin(job.Listener{Queued: e.frontier.Push, Synced: e.feeds.Notify, Spent: e.feeds.Spent, Failed: e.abort})
}
