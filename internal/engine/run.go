package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

// The reasons for which the engine itself closes a crawl.
const (
	ReasonFinished    = job.ReasonFinished
	ReasonCancelled   = job.ReasonCancelled
	ReasonShutdown    = job.ReasonShutdown
	ReasonFailed      = job.ReasonFailed
	ReasonStartError  = job.ReasonStartError
	ReasonSystemError = job.ReasonSystemError
)

const (
	tick      = 50 * time.Millisecond // for feeds that lag and limits in time
	idleAgain = time.Second
)

// Run crawls until nothing is left, the crawl is closed, or ctx ends, which
// abandons the pages in flight. The error means that nothing was begun.
func (e *Engine) Run(ctx context.Context) (*Outcome, error) {
	defer e.beginClosing()
	defer e.network.close()
	defer context.AfterFunc(ctx, e.losePatience)()
	began := time.Now()
	pages, cutOff := context.WithCancel(ctx)
	defer cutOff()
	e.mu.Lock()
	e.cutOff = cutOff
	e.mu.Unlock()
	if err := e.open(ctx); err != nil {
		feed.Withhold(e.plan.Feeds, feed.Run{Spider: e.plan.Spider.Name(), Args: e.plan.Args}, e.plan.FeedOptions)
		return nil, err
	}
	run := e.store.Run()
	ending := run.Ending
	if !run.Status.Complete() {
		ending = e.conclude(e.crawl(pages))
	} else if e.plan.Accept && run.Error != "" {
		ending = e.accept(ending)
	}
	ending = e.publish(ctx, ending)
	outcome := e.outcome(run, ending, time.Since(began))
	outcome.SystemError = errors.Join(outcome.SystemError, e.store.Close())
	outcome.SystemError = errors.Join(outcome.SystemError, e.writeReport(outcome))
	if !run.Status.Complete() {
		skitter.Send(e.Signals(), skitter.SpiderClosed{Crawler: e, Reason: ending.Reason})
		skitter.Send(e.Signals(), skitter.EngineStopped{Crawler: e})
	}
	return outcome, nil
}

// crawl takes the run as far as it will go, and returns how it then stands.
func (e *Engine) crawl(ctx context.Context) job.Ending {
	if err := e.begin(); err != nil {
		e.abort(err)
		return job.Ending{Status: job.Stopped, Reason: ReasonSystemError}
	}
	if run := e.store.Run(); run.Resumed {
		progress := e.store.Progress()
		e.Logger().Info("resuming the job", "pending", progress.Pending, "items", progress.Items)
	}
	e.running.Store(true)
	defer context.AfterFunc(ctx, func() { e.Close(ReasonCancelled) })()
	drained := false
	if err := errors.Join(e.delta.begin(), e.countReopened(), e.components.open(ctx)); err != nil {
		e.abort(err)
	} else {
		skitter.Send(e.Signals(), skitter.SpiderOpened{Crawler: e})
		skitter.Send(e.Signals(), skitter.EngineStarted{Crawler: e})
		drained = e.drive(ctx)
	}
	// Synced first, so that components have seen every ItemScraped when they close.
	err := e.store.Sync()
	if drained && err == nil {
		err = e.checks.Compare(ctx, e.Fetch)
	}
	err = errors.Join(err, e.components.close(context.WithoutCancel(ctx)))
	if err == nil {
		err = e.store.Commit(&job.Commit{Cookies: e.sessions.changes})
	}
	if err != nil {
		e.abort(err)
	}
	e.running.Store(false)
	return e.judge(drained && e.store.Progress().Pending == 0)
}

// drive runs the spider until the crawl closes, and reports whether it ran dry.
func (e *Engine) drive(ctx context.Context) (drained bool) {
	starting, stopStarting := context.WithCancel(ctx)
	defer stopStarting()
	defer context.AfterFunc(e.closing, stopStarting)()
	e.limits.begin()
	if e.plan.Prepare != nil && e.closing.Err() == nil {
		e.start(starting, e.plan.Prepare, context.Context.Err) // no page is taken until it returns, so it cannot wait for room
	}
	if e.closing.Err() != nil {
		return false
	}
	started := make(chan struct{})
	var starter sync.WaitGroup
	starter.Go(func() {
		announce := sync.OnceFunc(func() { close(started) })
		defer announce()
		if e.fleet != nil {
			e.fleet.start(starting, announce)
		} else {
			e.start(starting, e.plan.Start, e.frontier.WaitForRoom)
		}
	})
	e.workers.add(ctx, e)
	drained = e.supervise(started)
	if e.fleet != nil {
		e.fleet.announceClosing()
	}
	starter.Wait()
	e.workers.group.Wait()
	return drained
}

func (e *Engine) supervise(started <-chan struct{}) (drained bool) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	maxLag := int64(e.Settings().Int("FEED_MAX_LAG"))
	working := len(e.plan.Feeds)
	var again <-chan time.Time
	for {
		select {
		case <-e.closing.Done():
			return false
		case err := <-e.feeds.Failed():
			working--
			e.feedFailed(err, working)
			continue
		case now := <-ticker.C:
			if e.fleet == nil {
				e.limits.checkTime(now)
			} else if e.fleet.follow() {
				return true
			}
			if err := e.checks.Tick(now); err != nil {
				e.abort(err)
			}
			progress := e.store.Progress()
			e.hold(&e.lagging, maxLag > 0 && progress.Readable-max(e.feeds.Delivered(), progress.First-1) > maxLag)
			continue
		case <-started:
			started = nil
		case <-e.idle:
		case <-again:
		}
		if started == nil && e.staysIdle() {
			if e.fleet == nil {
				e.Close(ReasonFinished)
				return true
			}
			e.fleet.Rest()
		}
		again = time.After(idleAgain)
	}
}

// staysIdle reports whether nothing is left, even after handlers had their say.
func (e *Engine) staysIdle() bool {
	isIdle := func() bool {
		_, leased := e.frontier.Size()
		return leased == 0 && e.store.Progress().Pending == 0 && e.closing.Err() == nil
	}
	if !isIdle() {
		return false
	}
	if err := e.store.Sync(); err != nil {
		e.abort(err)
	}
	if !isIdle() {
		return false
	}
	keepOpen := e.keepAlive
	skitter.Send(e.Signals(), skitter.SpiderIdle{Crawler: e, KeepOpen: func() { keepOpen = true }})
	return !keepOpen && isIdle()
}

func isInterruption(reason string) bool { return reason == ReasonCancelled || reason == ReasonShutdown }

func (e *Engine) failure() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.systemError
}
