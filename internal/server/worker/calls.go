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

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/probe"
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
	Status   int // as in HTTP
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
	var mu sync.Mutex
	cancels := map[int64]context.CancelFunc{}
	for e := range calls {
		mu.Lock()
		if e.Call != nil {
			ctx, cancel := context.WithTimeout(ctx, w.Calls.Timeout)
			cancels[e.ID] = cancel
			go func() {
				defer cancel()
				answer := w.call(ctx, runner, e.Call)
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

func (w *worker) call(ctx context.Context, runner *crawl.Runner, call *Call) *Answer {
	spider, opts, err := w.prepare(call.Spider, call.Args)
	if err != nil {
		return &Answer{Status: http.StatusBadRequest, Message: err.Error()}
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	got := &harvest{abandon: abandon}
	opts = append(append(opts, got.options()...), crawl.Set("LOG_ENABLED", false), crawl.Set("AUTOTHROTTLE_ENABLED", false),
		crawl.Set("MEMUSAGE_ENABLED", false), crawl.Set("CHECK_ENABLED", false),
		crawl.Trial(func(start *skitter.Start) error { return got.start(start, call) }))
	if call.MaxRequests > 0 {
		opts = append(opts, crawl.Set("CLOSESPIDER_PAGECOUNT", call.MaxRequests))
	}
	if w.Calls.DenyPrivate {
		opts = append(opts, crawl.Set("DOWNLOAD_DENY_PRIVATE", true))
	}
	c, err := runner.New(spider, opts...)
	if err != nil {
		return &Answer{Status: http.StatusBadRequest, Message: err.Error()}
	}
	result, err := c.Run(ctx)
	answer := got.answer(result)
	switch {
	case errors.Is(context.Cause(ctx), errTooMuch):
		answer = &Answer{Status: http.StatusRequestEntityTooLarge, Message: errTooMuch.Error()}
	case errors.Is(err, context.DeadlineExceeded):
		answer.Status, answer.Message = http.StatusGatewayTimeout, fmt.Sprintf("the crawl did not end within %s; set max_requests, or start a run", w.Calls.Timeout)
	case got.failure != nil:
		answer.Status, answer.Message = got.failure.Status, got.failure.Message
	case errors.Is(err, crawl.ErrSpider):
		answer.Status, answer.Message = http.StatusBadGateway, err.Error()
	case err != nil:
		answer.Status, answer.Message = http.StatusInternalServerError, err.Error()
	}
	return answer
}

func (h *harvest) start(start *skitter.Start, call *Call) error {
	if call.Request != nil {
		if err := h.chooseCallbacks(start, call.Request); err != nil {
			h.fail(http.StatusBadRequest, err.Error())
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
func (h *harvest) chooseCallbacks(start *skitter.Start, r *skitter.Request) error {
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
			first, err := probe.LikeliestStart(start.Context(), start.Crawler(), binding, r.URL)
			if err != nil {
				return fmt.Errorf("name a callback among %s", strings.Join(names, ", "))
			}
			*name, r.Render = first.CallbackName, first.Render
			if len(names) > 1 {
				h.guess = fmt.Sprintf("the page was read by %s, as the start URLs are; name another as callback, among %s", *name, strings.Join(names, ", "))
			}
		default:
			return fmt.Errorf("Invalid spider callback %s; the spider has %s", *name, strings.Join(names, ", ")) //nolint:staticcheck // ScrapyRT's words
		}
	}
	return nil
}

var errTooMuch = fmt.Errorf("the items came to more than %d MiB; set max_requests, or start a run", MaxAnswer>>20)

// A harvest gathers a call's answer from its crawl.
type harvest struct {
	abandon context.CancelCauseFunc
	guess   string // says that the callback was guessed, which may be why there are no items

	mu      sync.Mutex
	size    int
	items   []json.RawMessage
	dropped []Dropped
	failure *Answer // of the first start request to fail
}

func (h *harvest) options() []crawl.Option {
	return []crawl.Option{
		crawl.Feed(skitter.Feed{URI: "caller", Sink: h}),
		crawl.On(func(s skitter.ItemDropped) { h.drop(s.Item, s.Err, s.Response) }),
		crawl.On(func(s skitter.ItemError) { h.drop(s.Item, s.Err, s.Response) }),
		crawl.On(h.finished),
		crawl.On(func(s skitter.RequestDropped) {
			h.finished(skitter.RequestFinished{Request: s.Request, Fate: s.Fate, Reason: "it was not requested"})
		}),
	}
}

func (h *harvest) Write(_ context.Context, batch skitter.FeedBatch) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, item := range batch.Items {
		if h.fits(item.JSON) {
			h.items = append(h.items, slices.Clone(item.JSON))
		}
	}
	return nil
}

func (h *harvest) fits(item []byte) bool {
	if h.size += len(item); h.size > MaxAnswer {
		h.abandon(errTooMuch)
	}
	return h.size <= MaxAnswer
}

func (h *harvest) drop(item any, why error, from *skitter.Response) {
	d := Dropped{Exception: fmt.Sprint(why)}
	d.Item, _ = json.Marshal(item) // an item that is not JSON shows as null
	if from != nil {
		d.Response = fmt.Sprintf("<Response %d %s>", from.Status, weburl.Redacted(from.URL))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.fits(d.Item) {
		h.dropped = append(h.dropped, d)
	}
}

func (h *harvest) finished(s skitter.RequestFinished) {
	if s.Request.Depth > 0 || s.Fate == skitter.FateDone || s.Fate == skitter.FateDuplicate {
		return
	}
	status := http.StatusBadGateway
	switch s.Fate {
	case skitter.FateCallbackError:
		status = http.StatusInternalServerError
	case skitter.FateOffsite, skitter.FateScheme, skitter.FateBadURL, skitter.FateIgnored:
		status = http.StatusBadRequest
	}
	h.fail(status, fmt.Sprintf("%s: %s: %s", weburl.Redacted(s.Request.URL), s.Fate, s.Reason))
}

func (h *harvest) fail(status int, message string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failure == nil {
		h.failure = &Answer{Status: status, Message: message}
	}
}

func (h *harvest) answer(result *crawl.Result) *Answer {
	a := &Answer{Status: http.StatusOK, Items: h.items, Dropped: h.dropped}
	if len(h.items) == 0 && h.guess != "" {
		a.Warnings = []string{h.guess}
	}
	if result != nil {
		a.Stats, _ = json.Marshal(result.Stats) // null if a spider's own is not JSON
		for _, p := range result.Problems {
			a.Errors = append(a.Errors, fmt.Sprintf("%d × %s: %s, at %s", p.Count, p.Kind, p.Message, p.URL))
		}
	}
	return a
}
