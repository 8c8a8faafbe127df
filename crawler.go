package skitter

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"time"

	"github.com/skitter/skitter/settings"
)

// Crawler is one running crawl, as spiders and components see it. All of it is
// safe for concurrent use. Only skitter implements it, and may add methods.
type Crawler interface {
	Spider() Spider
	// Config returns the spider's configuration, or the zero value if it has none.
	Config() Config
	// Settings returns the crawl's settings, which can no longer be changed.
	Settings() *settings.Settings
	Signals() *Signals
	Stats() *Stats
	Logger() *slog.Logger
	// RunNumber counts the job's runs from 1. It is 0 until the crawl has begun.
	RunNumber() int
	// Component returns the running component of that name, or nil. While
	// components are being built, only the earlier ones are there.
	Component(name string) any

	// Send queues a request that belongs to no page. Unlike [Start.Send], it never blocks
	// because the queue is long.
	Send(r *Request) error
	// SendOnce is like Send, for a request that came in a message with the given id. If
	// the message is delivered again, the request is not queued again, even with
	// DontFilter.
	SendOnce(id string, r *Request) error
	// WouldRefuse returns why r would not be queued, or nil, and queues nothing. It
	// asks the handlers of [RequestScheduled] and every [RequestFilter]. It does not
	// look in the seen set or at robots.txt.
	WouldRefuse(r *Request) *Refusal
	// Sync waits until every request sent so far is durable. Call it before acknowledging
	// a message. It must not be called from a handler of [ItemScraped].
	Sync() error
	// Fetch downloads r now, through the downloader middlewares and within the host's
	// limits. If r does not accept the status, Fetch returns both the response and an
	// [*HTTPError]. A middleware must pass on the context that it was given.
	Fetch(ctx context.Context, r *Request) (*Response, error)
	// Cookies returns a session's jar; "" is the default session.
	Cookies(session string) CookieJar
	// State returns the committed value at key, or nil.
	State(key string) (json.RawMessage, error)
	// StateUnder returns the committed values whose keys begin with prefix. It may search
	// the whole state, so do not call it for every page.
	StateUnder(prefix string) (map[string]json.RawMessage, error)
	// Slot returns the object that paces the requests to one host; see [Request.SlotName].
	Slot(name string) Slot

	// Pause starts no more pages until Resume.
	Pause()
	Resume()
	// Close ends the crawl once the pages in progress have committed. It does not wait for
	// that. If it is called several times, the first reason is kept.
	Close(reason string)
	// Fail closes the crawl as a spider error.
	Fail(err error)
	// Abort ends the crawl at once with a system error, as when a store is down. The pages
	// in progress commit nothing, and are processed again when the job resumes.
	Abort(err error)
}

// A CookieJar holds one session's cookies, which the job saves.
// Only skitter implements it, and may add methods.
type CookieJar interface {
	// Cookies returns those that a request for url would carry.
	Cookies(url string) []*http.Cookie
	// Set stores a cookie as if url had sent it.
	Set(url string, cookie *http.Cookie) error
	// All returns every cookie. A leading dot on Domain marks one that is also
	// sent to subdomains.
	All() []*http.Cookie
	Clear()
	// Header returns the Cookie header for url, and Store takes the Set-Cookie
	// lines of its response.
	Header(url string) string
	Store(url string, setCookie []string)
}

// A Slot paces the requests to one host. The time between the starts of two requests is
// the largest of the slot's delays. Random jitter never takes it below the floor. Only
// skitter implements Slot, and may add methods.
type Slot interface {
	// Delay returns the current delay, without regard to the floor.
	Delay() time.Duration
	// SetDelay replaces DOWNLOAD_DELAY for this slot, as AutoThrottle does.
	SetDelay(d time.Duration)
	// SetFloor sets the shortest gap that the host allows, as its Crawl-delay does.
	SetFloor(d time.Duration)
	// Hold starts no request for the next d, as a Retry-After header asks.
	Hold(d time.Duration)
	// Slow reports that the host is overloaded. The slot halves its concurrency and widens
	// its gap, up to maxGap. Both recover as good responses arrive.
	Slow(maxGap time.Duration)
}
