package engine

import (
	"context"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

// feedGrace is how long feeds may go on catching up once the context has ended.
const feedGrace = 10 * time.Second

// publish acts on the verdict in ending. It stores the verdict, closes the feeds, which
// publishes the held ones if the run is good, and writes the changes.
//
// Only then is the run stored as over. So after a crash or a failed feed the same
// command, even with --again, first gives the feeds what they are owed.
func (e *Engine) publish(ctx context.Context, ending job.Ending) job.Ending {
	grace, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(feedGrace, giveUp) })()

	stored := e.store.Run().Ending
	store := func(next job.Ending) {
		if next != stored || stored.Status == job.Stopped {
			if err := e.store.End(next); err != nil {
				e.abort(err)
			}
			stored = next
		}
	}
	owing := ending
	if ending.StoppedAtLimit() {
		owing.Reason = job.ReasonPublishing
	}
	store(owing)
	sound := e.failure() == nil
	outcome := feed.Outcome{Finished: sound && ending.Status.Complete(), Good: sound && ending.Error == "" && !isInterruption(ending.Reason)}
	if err := e.feeds.Close(grace, outcome); err != nil {
		e.Stats().Inc("feedexport/failed_count", 1)
		e.abort(err)
		return ending
	}
	if sound {
		if err := e.writeChanges(grace, ending); err != nil {
			e.abort(err)
			return ending
		}
	}
	if outcome.Finished {
		ending.Status = job.Finished
	}
	if sound && ending != owing {
		store(ending)
	}
	skitter.Send(e.Signals(), skitter.FeedsClosed{Crawler: e})
	return ending
}

// feedFailed lets the crawl go on for the feeds that still work; the failure is its
// error at the end. A crawl that has no end must stop now, or nobody would learn of it.
func (e *Engine) feedFailed(err error, working int) {
	if working <= 0 || e.keepAlive {
		e.abort(err)
		return
	}
	e.Logger().Error("a feed has failed; the crawl goes on for the others", "error", err)
}

// Unpublished returns the feeds that did not get the run's items. Call it after Run.
func (e *Engine) Unpublished() []feed.Unpublished { return e.feeds.Unpublished() }
