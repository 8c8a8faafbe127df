package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/network"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job/frontier"
)

// A Runner runs many spiders in one process, together or in turn, any number of times.
// Each crawl has its own job, stats and result. The crawls share each host's limits, the
// runner's signals, and any feed that two of them name. Its trials also share one
// SCRAPER_SLOT_MAX_ACTIVE_SIZE: see [Trial].
//
// If the runner's own options set JOBDIR or REDIS_URL, each spider gets its own job there,
// named after the spider. With ?job=NAME in the URL, the jobs are NAME.SPIDER.
//
// Among spiders that run together, [Again] begins no new run while any of them has an
// interrupted run to finish.
//
// A Runner is safe for concurrent use, and must be closed.
type Runner struct {
	opts    []Option
	jobs    string
	redis   string
	hosts   frontier.Hosts
	bodies  network.SharedBudget // of its trials
	feeds   feed.Group
	signals *skitter.Signals

	mu      sync.Mutex
	running map[*Crawler]struct{}
	paused  bool
	waiting []*Crawler        // crawls with stored jobs that were created since any crawl last started
	owners  map[string]string // the spider of each report and change feed
	stopped string            // the reason, once there is one
}

// NewRunner returns a runner whose crawls all have these options.
func NewRunner(opts ...Option) *Runner {
	o := collect(opts)
	r := &Runner{opts: slices.Clone(opts), jobs: o.ownSetting("JOBDIR"), redis: o.ownSetting("REDIS_URL"), running: map[*Crawler]struct{}{}, owners: map[string]string{}}
	r.feeds.Dir = r.jobs
	logger := slog.Default()
	if o.log.Handler != nil {
		logger = slog.New(o.log.Handler)
	}
	r.signals = skitter.NewSignals(nil, logger)
	return r
}

// Signals receives the signals of all the runner's crawls.
func (r *Runner) Signals() *skitter.Signals { return r.signals }

// New returns a crawl of this runner, with opts after the runner's own. See [New].
func (r *Runner) New(spider skitter.Spider, opts ...Option) (*Crawler, error) {
	o := collect(slices.Concat(r.opts, opts))
	o.runner, o.hosts, o.sharedFeeds, o.parentSignals = r, &r.hosts, &r.feeds, r.signals
	if o.trial != nil {
		o.bodies = &r.bodies
	}
	c, err := build(spider, o)
	if err != nil {
		return nil, classify(ErrUsage, err)
	}
	if err := r.admit(c); err != nil {
		return nil, classify(ErrUsage, errors.Join(err, c.log.Close()))
	}
	return c, nil
}

// Run runs the spiders together and returns their results, in the same order. If
// one cannot be built, none runs. Otherwise the failure of one stops no other, and
// the error joins those of [Crawler.Run], each with its spider's name.
func (r *Runner) Run(ctx context.Context, spiders ...skitter.Spider) ([]*Result, error) {
	crawlers := make([]*Crawler, len(spiders))
	for i, spider := range spiders {
		var err error
		if crawlers[i], err = r.New(spider); err != nil {
			return nil, named(spider, err)
		}
	}
	results, errs := make([]*Result, len(spiders)), make([]error, len(spiders))
	var all sync.WaitGroup
	for i, c := range crawlers {
		all.Go(func() {
			result, err := c.Run(ctx)
			results[i], errs[i] = result, named(spiders[i], err)
		})
	}
	all.Wait()
	return results, errors.Join(errs...)
}

func named(spider skitter.Spider, err error) error {
	if spider == nil || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", spider.Name(), err)
}

// Pause starts no more pages, in present crawls or later ones, until Resume.
func (r *Runner) Pause() { r.change(func() { r.paused = true }, (*Crawler).Pause) }

// Resume undoes Pause.
func (r *Runner) Resume() { r.change(func() { r.paused = false }, (*Crawler).Resume) }

// Stop closes each crawl once its pages in progress have committed, and later ones
// as soon as they begin. It does not wait.
func (r *Runner) Stop(reason string) {
	r.change(func() { r.stopped = cmp.Or(r.stopped, reason, "shutdown") }, func(c *Crawler) { c.Close(r.stopped) })
}

func (r *Runner) change(state func(), each func(*Crawler)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	state()
	for c := range r.running {
		each(c)
	}
}

// Close completes the feeds, which stay open from one crawl to the next. A file with
// earlier content is replaced now, if every crawl that names it ended well. Call it
// when no crawl is running. Its error matches [ErrSystem].
func (r *Runner) Close(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.running) > 0 {
		return classify(ErrSystem, errors.New("the runner still has crawls running; Stop it and wait for them before Close"))
	}
	return classify(ErrSystem, r.feeds.Close(ctx))
}

// enter puts a crawl that is about to run under the runner's control.
func (r *Runner) enter(c *Crawler) (leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.chooseRuns()
	r.running[c] = struct{}{}
	if r.paused {
		c.Pause()
	}
	if r.stopped != "" {
		c.Close(r.stopped)
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, c)
	}
}
