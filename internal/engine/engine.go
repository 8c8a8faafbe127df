// Package engine runs one crawl: it leases requests from the frontier, takes each
// through the middlewares and the spider, and commits the result to the job.
package engine

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/retry"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/history/checks"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/frontier"
	"github.com/skitter/skitter/internal/job/item"
	"github.com/skitter/skitter/settings"
)

// Plan is all that a crawl is made from.
type Plan struct {
	Spider     skitter.Spider
	Start      func(*skitter.Start) error // the spider's, or a trial's
	Prepare    func(*skitter.Start) error // or nil
	Config     skitter.Config
	Args       map[string]string   // in effect, without secrets
	Settings   *settings.Settings  // checked and frozen
	Components []skitter.Component // those that are on, in order

	Feeds       []skitter.Feed
	FeedOptions feed.Options
	Again       bool
	RetryFailed bool
	Accept      bool // the run is the new baseline, whatever its alarms
	Stored      bool // the job outlives the process
	Fleet       bool // and other processes may work on it too
	OpenView    func() (job.View, error)
	OpenJob     func(job.Options) (job.Store, error)

	Hosts   *frontier.Hosts
	Signals *skitter.Signals
	Stats   *skitter.Stats
	Logger  *slog.Logger
	// Opened is told which run this is, before anything is logged of it.
	Opened func(job.Run)
}

// An Engine is one crawl, and the [skitter.Crawler] that its parts see.
type Engine struct {
	plan       Plan
	binding    *skitter.Binding
	encoder    item.Encoder
	frontier   *frontier.Frontier
	network    *network
	retries    *retry.Policy
	limits     *limits
	delta      *delta // or nil
	components components
	sessions   sessions
	problems   problems
	workers    workers
	autoRender autoRender
	funnels    funnels

	logDuplicates bool
	keepAlive     bool
	revisitAfter  time.Duration

	// These are set by Run before running is.
	store   job.Store
	fleet   *fleet // or nil
	feeds   feeds
	checks  *checks.Watch
	number  atomic.Int64
	running atomic.Bool
	// sortsValues is [job.Run.SortsValues].
	sortsValues bool

	closing      context.Context // ends when no more pages are to start
	beginClosing context.CancelFunc
	idle         chan struct{}
	impatient    context.Context // ends when the crawl is interrupted
	losePatience context.CancelFunc

	mu          sync.Mutex
	reason      string
	spiderError error
	systemError error
	cutOff      context.CancelFunc // abandons the pages in flight
	paused      bool
	lagging     bool
}

var _ skitter.Crawler = (*Engine)(nil)

// New builds the crawl's components. Its errors are the user's to mend.
func New(plan Plan) (*Engine, error) {
	config, err := frontierConfig(plan.Settings)
	if err != nil {
		return nil, err
	}
	config.Pages = fitToOpenFiles(config.Pages, plan.Logger)
	e := &Engine{
		plan: plan, binding: skitter.Bind(plan.Spider), encoder: item.Encoder{Key: plan.Config.Key, KeyScope: plan.Config.KeyScope},
		frontier: frontier.New(plan.Hosts, config), workers: workers{limit: int32(config.Pages + config.Spare)},
		idle: make(chan struct{}, 1), logDuplicates: plan.Settings.Bool("DUPEFILTER_DEBUG"),
		keepAlive: plan.Settings.Bool("KEEP_ALIVE"), revisitAfter: plan.Settings.Duration("REVISIT_AFTER"),
	}
	if e.revisitAfter > 0 && !e.keepAlive {
		return nil, errors.New("with REVISIT_AFTER a crawl never ends; add --keep-alive to say that you mean it")
	}
	e.autoRender.mode, e.autoRender.kinds = plan.Settings.String("RENDER"), map[string]*pageKind{}
	e.closing, e.beginClosing = context.WithCancel(context.Background())
	e.impatient, e.losePatience = context.WithCancel(context.Background())
	e.retries, e.limits, e.problems.logger = retry.New(e), newLimits(e), plan.Logger
	if e.delta, err = newDelta(e); err != nil {
		return nil, err
	}
	if err := errors.Join(e.checkChanges(), e.checkOutput("--report", e.spiderFile("REPORT_FILE"), ".html", ".json")); err != nil {
		return nil, err
	}
	if e.network, err = newNetwork(e, config.Pages); err != nil {
		return nil, err
	}
	return e, e.components.build(e)
}

// Spider implements [skitter.Crawler].
func (e *Engine) Spider() skitter.Spider { return e.plan.Spider }

// Config implements [skitter.Crawler].
func (e *Engine) Config() skitter.Config { return e.plan.Config }

// Settings implements [skitter.Crawler].
func (e *Engine) Settings() *settings.Settings { return e.plan.Settings }

// Signals implements [skitter.Crawler].
func (e *Engine) Signals() *skitter.Signals { return e.plan.Signals }

// Stats implements [skitter.Crawler].
func (e *Engine) Stats() *skitter.Stats { return e.plan.Stats }

// Logger implements [skitter.Crawler].
func (e *Engine) Logger() *slog.Logger { return e.plan.Logger }

// RunNumber implements [skitter.Crawler].
func (e *Engine) RunNumber() int { return int(e.number.Load()) }

// Component implements [skitter.Crawler].
func (e *Engine) Component(name string) any { return e.components.named(name) }

// Slot implements [skitter.Crawler].
func (e *Engine) Slot(name string) skitter.Slot { return e.frontier.Slot(name) }

var errNotRunning = errors.New("the crawl is not running; do this between SpiderOpened and the closing of the components")

// State implements [skitter.Crawler].
func (e *Engine) State(key string) (json.RawMessage, error) {
	if !e.running.Load() {
		return nil, errNotRunning
	}
	value, err := e.store.State(key)
	if err != nil {
		e.abort(err)
	}
	return value, err
}

// StateUnder implements [skitter.Crawler].
func (e *Engine) StateUnder(prefix string) (map[string]json.RawMessage, error) {
	if !e.running.Load() {
		return nil, errNotRunning
	}
	values, err := e.store.StateUnder(prefix)
	if err != nil {
		e.abort(err)
	}
	return values, err
}

// Pause implements [skitter.Crawler].
func (e *Engine) Pause() { e.hold(&e.paused, true) }

// Resume implements [skitter.Crawler].
func (e *Engine) Resume() { e.hold(&e.paused, false) }

// hold sets one of the two causes for which no page starts.
func (e *Engine) hold(cause *bool, on bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if *cause != on {
		*cause = on
		e.frontier.SetPaused(e.paused || e.lagging)
	}
}

// Close implements [skitter.Crawler].
func (e *Engine) Close(reason string) { e.close(reason, nil) }

// Fail implements [skitter.Crawler].
func (e *Engine) Fail(err error) { e.close(ReasonFailed, err) }

// Abort implements [skitter.Crawler].
func (e *Engine) Abort(err error) { e.abort(err) }

func (e *Engine) close(reason string, spiderError error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if reason == "" {
		reason = ReasonCancelled
	}
	if e.reason == "" {
		e.reason = reason
	}
	if e.spiderError == nil {
		e.spiderError = spiderError
	}
	if isInterruption(reason) {
		e.losePatience()
	}
	e.frontier.Stop()
	e.beginClosing()
}

// abort ends the crawl at once for a system error.
func (e *Engine) abort(err error) {
	e.close(ReasonSystemError, nil)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.systemError == nil {
		e.systemError = err
	}
	if e.cutOff != nil {
		e.cutOff()
	}
}

// Load returns how many requests are queued and in hand.
func (e *Engine) Load() (queued int64, inFlight int) {
	queued, inFlight = e.frontier.Size()
	if e.running.Load() && e.fleet != nil {
		queued = max(0, e.store.Progress().Pending-int64(inFlight))
	}
	return queued, inFlight
}
