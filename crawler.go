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
	// Config returns the spider's, or the zero value.
	Config() Config
	// Settings are frozen.
	Settings() *settings.Settings
	Signals() *Signals
	Stats() *Stats
	Logger() *slog.Logger
	// RunNumber counts the job's runs from 1. It is 0 until the crawl has begun.
	RunNumber() int
	// Component returns the running component of that name, or nil. While
	// components are being built, only the earlier ones are there.
	Component(name string) any

	// Send queues a request that belongs to no page. It never waits for room.
	Send(r *Request) error
	// SendOnce is Send for a request that came in a message, which id names. Even
	// with DontFilter, the run takes it only once, however often it is delivered.
	SendOnce(id string, r *Request) error
	// WouldRefuse returns why r would not be queued, or nil, and queues nothing. It
	// asks the handlers of [RequestScheduled] and every [RequestFilter]. It does not
	// look in the seen set or at robots.txt.
	WouldRefuse(r *Request) *Refusal
	// Sync waits until all that was sent so far would outlast a crash. Call it before
	// acknowledging a message, and never from a handler of [ItemScraped].
	Sync() error
	// Fetch downloads r now, through the downloader middlewares and under the
	// host's limits. A status that r does not accept gives both the response and
	// an [*HTTPError]. A middleware must pass on the context that it was given.
	Fetch(ctx context.Context, r *Request) (*Response, error)
	// Cookies returns a session's jar; "" is the default session.
	Cookies(session string) CookieJar
	// State returns the committed value at key, or nil.
	State(key string) (json.RawMessage, error)
	// StateUnder returns the committed values whose keys begin with prefix. It may
	// search the whole state, so it is not for every page.
	StateUnder(prefix string) (map[string]json.RawMessage, error)
	// Slot returns the pace of one host; see [Request.SlotName].
	Slot(name string) Slot

	// Pause starts no more pages until Resume.
	Pause()
	Resume()
	// Close ends the crawl once the pages in flight have committed. It does not
	// wait. The first reason given is the crawl's.
	Close(reason string)
	// Fail closes the crawl as a spider error.
	Fail(err error)
	// Abort ends the crawl at once as a system error, such as a store that is down.
	// The pages in flight commit nothing, and are done again when the job resumes.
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

// A Slot paces the requests to one host. The gap between their starts is the
// largest of its delays; jitter never takes it below the floor.
// Only skitter implements it, and may add methods.
type Slot interface {
	// Delay returns the delay in force, floor aside.
	Delay() time.Duration
	// SetDelay replaces DOWNLOAD_DELAY for this slot, as AutoThrottle does.
	SetDelay(d time.Duration)
	// SetFloor sets the least gap that the host allows, as by Crawl-delay.
	SetFloor(d time.Duration)
	// Hold starts no request for the next d, as by Retry-After.
	Hold(d time.Duration)
	// Slow reports that the host is overloaded. Its concurrency halves and its
	// gap widens, up to maxGap, until good answers have restored them.
	Slow(maxGap time.Duration)
}
