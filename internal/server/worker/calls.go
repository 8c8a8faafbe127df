package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/trial"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/reply"
	"github.com/skitter/skitter/internal/web/weburl"
)

// MaxAnswer bounds the bytes of items, dropped ones too, in one answer.
const MaxAnswer = 32 << 20

// Calls orders a worker to stay, and crawl for one caller after another. Their
// crawls share each host's limits.
type Calls struct {
	DenyPrivate bool
	Timeout     time.Duration
}

// A Call is a crawl whose caller waits for the items.
type Call struct {
	Spider      string
	Args        map[string]string
	Request     *skitter.Request // may be nil if SpiderStart
	SpiderStart bool
	MaxRequests int
}

// An Answer is what came of a call.
type Answer struct {
	Status   int // as in HTTP; programs that were deployed earlier send it so
	Message  string
	Items    []json.RawMessage
	Dropped  []Dropped
	Stats    json.RawMessage
	Errors   []string
	Warnings []string
}

// Dropped is an item that was dropped or invalid.
type Dropped struct {
	Item      json.RawMessage `json:"item"`
	Exception string          `json:"exception"`
	Response  string          `json:"response"`
}

func (w *worker) answer(ctx context.Context, calls <-chan envelope) {
	runner := crawl.NewRunner()
	var budget AnswerBudget
	largeBodies := semaphore.NewWeighted(maxLargeBodies)
	var mu sync.Mutex
	cancels := map[int64]context.CancelFunc{}
	for e := range calls {
		mu.Lock()
		if e.Call != nil {
			ctx, cancel := context.WithTimeout(ctx, w.Calls.Timeout)
			cancels[e.ID] = cancel
			go func() {
				defer cancel()
				answer := &Answer{Status: http.StatusOK}
				collected := &collector{budget: &budget, bodies: bodyClaim{room: largeBodies}}
				defer collected.bodies.release()
				defer budget.Release(&collected.reserved)
				if err := w.call(ctx, runner, e.Call, collected, answer); err != nil {
					answer.Status, answer.Message = reply.Explain(err)
				}
				mu.Lock()
				defer mu.Unlock()
				delete(cancels, e.ID)
				_ = w.out.Encode(envelope{ID: e.ID, Answer: answer}) // if the server has gone, so will this process
			}()
		} else if cancel := cancels[e.ID]; cancel != nil {
			cancel()
		}
		mu.Unlock()
	}
}

// call runs a call's crawl. It fills in answer even if the crawl fails.
func (w *worker) call(ctx context.Context, runner *crawl.Runner, call *Call, collected *collector, answer *Answer) error {
	spider, opts, err := w.prepare(call.Spider, call.Args)
	if err != nil {
		return errkind.Invalid.Wrap(err)
	}
	if call.Request != nil {
		spider = trial.ForSinglePages(spider)
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	collected.abandon = abandon
	opts = append(append(opts, collected.options(ctx)...), crawl.Set("LOG_ENABLED", false), crawl.Set("AUTOTHROTTLE_ENABLED", false),
		crawl.Set("MEMUSAGE_ENABLED", false), crawl.Set("SCRAPER_SLOT_MAX_ACTIVE_SIZE", maxBodies),
		crawl.Trial(func(start *skitter.Start) error { return collected.start(start, call) }))
	if call.MaxRequests > 0 {
		opts = append(opts, crawl.Set("CLOSESPIDER_PAGECOUNT", call.MaxRequests))
	}
	if w.Calls.DenyPrivate {
		opts = append(opts, crawl.Set("DOWNLOAD_DENY_PRIVATE", true))
	}
	c, err := runner.New(spider, opts...)
	if err != nil {
		return errkind.Invalid.Wrap(err)
	}
	result, err := c.Run(ctx)
	if cause := context.Cause(ctx); errors.Is(cause, errTooMuch) || errors.Is(cause, errNoRoom) {
		return cause
	}
	collected.fill(answer, result)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errkind.Timeout.Errorf("the crawl did not end within %s; set max_requests, or start a run", w.Calls.Timeout)
	case collected.failure != nil:
		return collected.failure
	case errors.Is(err, crawl.ErrSpider):
		return errkind.Upstream.Wrap(err)
	}
	return err
}

func (c *collector) start(start *skitter.Start, call *Call) error {
	if call.Request != nil {
		if err := c.chooseCallbacks(start, call.Request); err != nil {
			c.fail(errkind.Invalid.Wrap(err))
			return err
		}
		// Sent first, it cannot be taken for a repeat of one of the spider's own.
		if err := start.Send(call.Request); err != nil {
			return err
		}
	}
	if call.SpiderStart {
		return start.Crawler().Spider().Start(start)
	}
	return nil
}

// chooseCallbacks reads r's as Python spells them, so that parse_item is ParseItem. The
// default is that of the spider's start requests, unless it has a "parse".
func (c *collector) chooseCallbacks(start *skitter.Start, r *skitter.Request) error {
	binding := skitter.Bind(start.Crawler().Spider())
	names := binding.Callbacks()
	fold := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	r.CallbackName = cmp.Or(r.CallbackName, "parse")
	for _, name := range []*string{&r.CallbackName, &r.ErrbackName} {
		switch i := slices.IndexFunc(names, func(known string) bool { return fold(known) == fold(*name) }); {
		case *name == "" || slices.Contains(names, *name):
		case i >= 0:
			*name = names[i]
		case *name == "parse":
			first, err := trial.LikeliestStart(start.Context(), start.Crawler(), binding, r.URL)
			if err != nil {
				return fmt.Errorf("name a callback among %s", strings.Join(names, ", "))
			}
			*name, r.Render = first.CallbackName, first.Render
			if len(names) > 1 {
				c.guess = fmt.Sprintf("the page was read by %s, as the start URLs are; name another as callback, among %s", *name, strings.Join(names, ", "))
			}
		default:
			return fmt.Errorf("Invalid spider callback %s; the spider has %s", *name, strings.Join(names, ", ")) //nolint:staticcheck // ScrapyRT's words
		}
	}
	return nil
}

var errTooMuch = errkind.TooLarge.Errorf("the items came to more than %d MiB; set max_requests, or start a run", MaxAnswer>>20)

// A collector gathers a call's answer from its crawl.
type collector struct {
	abandon context.CancelCauseFunc
	budget  *AnswerBudget
	bodies  bodyClaim
	guess   string // says that the callback was guessed, which may be why there are no items

	mu       sync.Mutex
	reserved int   // its part of the budget
	refusal  error // why it takes no more items
	items    []json.RawMessage
	dropped  []Dropped
	failure  error // of the first start request to fail
}

func (c *collector) options(ctx context.Context) []crawl.Option {
	return []crawl.Option{
		crawl.On(func(s skitter.ResponseReceived) {
			if err := c.bodies.cover(ctx, len(s.Response.Body)); err != nil && ctx.Err() == nil {
				c.abandon(err)
			}
			if ctx.Err() != nil {
				s.Response.Body = nil // the page is abandoned, so spare its parsing
			}
		}),
		crawl.Feed(skitter.Feed{URI: "caller", Sink: c}),
		crawl.On(func(s skitter.ItemDropped) { c.drop(s.Item, s.Err, s.Response) }),
		crawl.On(func(s skitter.ItemError) { c.drop(s.Item, s.Err, s.Response) }),
		crawl.On(c.finished),
		crawl.On(func(s skitter.RequestDropped) {
			c.finished(skitter.RequestFinished{Request: s.Request, Fate: s.Fate, Reason: "it was not requested"})
		}),
	}
}

func (c *collector) Write(_ context.Context, batch skitter.FeedBatch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, item := range batch.Items {
		if c.fits(item.JSON) {
			c.items = append(c.items, slices.Clone(item.JSON))
		}
	}
	return nil
}

func (c *collector) fits(item []byte) bool {
	if c.refusal != nil {
		return false
	}
	c.refusal = errTooMuch
	if size := c.reserved + len(item); size <= MaxAnswer {
		c.refusal = c.budget.Resize(&c.reserved, size)
	}
	if c.refusal != nil {
		c.items, c.dropped = nil, nil
		c.budget.Release(&c.reserved)
		c.abandon(c.refusal)
	}
	return c.refusal == nil
}

func (c *collector) drop(item any, why error, from *skitter.Response) {
	d := Dropped{Exception: fmt.Sprint(why)}
	d.Item, _ = json.Marshal(item) // an item that is not JSON shows as null
	if from != nil {
		d.Response = fmt.Sprintf("<Response %d %s>", from.Status, weburl.Redacted(from.URL))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fits(d.Item) {
		c.dropped = append(c.dropped, d)
	}
}

func (c *collector) finished(s skitter.RequestFinished) {
	if s.Request.Depth > 0 || s.Fate == skitter.FateDone || s.Fate == skitter.FateDuplicate {
		return
	}
	err := fmt.Errorf("%s: %s: %s", weburl.Redacted(s.Request.URL), s.Fate, s.Reason)
	switch s.Fate {
	case skitter.FateCallbackError:
		c.fail(err)
	case skitter.FateOffsite, skitter.FateScheme, skitter.FateBadURL, skitter.FateIgnored:
		c.fail(errkind.Invalid.Wrap(err))
	default:
		c.fail(errkind.Upstream.Wrap(err))
	}
}

func (c *collector) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failure = cmp.Or(c.failure, err)
}

func (c *collector) fill(a *Answer, result *crawl.Result) {
	a.Items, a.Dropped = c.items, c.dropped
	if len(c.items) == 0 && c.guess != "" {
		a.Warnings = []string{c.guess}
	}
	if result != nil {
		a.Stats, _ = json.Marshal(result.Stats) // null if a spider's own is not JSON
		for _, p := range result.Problems {
			a.Errors = append(a.Errors, fmt.Sprintf("%d × %s: %s, at %s", p.Count, p.Kind, p.Message, p.URL))
		}
	}
}
