package skitter

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A Fate is how a request ended. Every request gets one, which is stored and
// counted under the stats key "fate/NAME". Components may coin their own.
type Fate string

// The fates that skitter itself gives.
const (
	FateDone          Fate = "done"           // its callback ran and its output is stored
	FateDuplicate     Fate = "duplicate"      // it was redirected to a page already seen
	FateFailed        Fate = "failed"         // no usable response, after any retries
	FateHTTPError     Fate = "http_error"     // a status that the spider did not ask for
	FateCallbackError Fate = "callback_error" // its callback returned an error or panicked
	FateTooLarge      Fate = "too_large"      // over DOWNLOAD_MAXSIZE
	FateRedirectLoop  Fate = "redirect_loop"  // over REDIRECT_MAX_TIMES
	FateRobots        Fate = "robots"         // forbidden by robots.txt
	FateOffsite       Fate = "offsite"        // outside the allowed domains
	FateDepth         Fate = "depth"          // over DEPTH_LIMIT
	FateBadURL        Fate = "bad_url"        // not a URL, or over URLLENGTH_LIMIT
	FateScheme        Fate = "scheme"         // a link such as mailto: or file:
	FateSkipped       Fate = "skipped"        // it gave items in an earlier run, under DELTAFETCH_ENABLED
	FateNotCached     Fate = "not_cached"     // missing from an offline replay, under HTTPCACHE_IGNORE_MISSING
	FateIgnored       Fate = "ignored"        // refused by the spider or a component
)

// A Refusal is an error that gives a request its fate. Filters, middlewares and
// callbacks return one to end a request on purpose.
type Refusal struct {
	Fate   Fate
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// An HTTPError is a response whose status the request did not accept.
type HTTPError struct {
	Response *Response
}

func (e *HTTPError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Response.Status, http.StatusText(e.Response.Status)))
}

// Retry is the error by which a downloader middleware has the request tried
// again from the queue. The middleware decides when to give up, by
// [Request.Retries].
type Retry struct {
	Reason   string
	After    time.Duration
	Priority int // added to the request's
	// Force lifts the RETRY_ settings from one that a callback or spider middleware
	// returns, which must then decide for itself when to give up.
	Force bool
}

func (r *Retry) Error() string { return "retry: " + r.Reason }

// Redirect is the error by which a downloader middleware continues the
// request at another http or https URL. Its method and body change as in a
// browser, and its own headers and cookies do not go to another origin.
type Redirect struct {
	URL      string `json:"url"`                // absolute
	Status   int    `json:"status,omitempty"`   // 0 for a meta refresh
	Referer  string `json:"referer,omitempty"`  // for the next hop
	Priority int    `json:"priority,omitempty"` // added to the request's
	From     string `json:"-"`                  // the URL that redirected; the crawl fills it in
}

func (r *Redirect) Error() string { return "redirect to " + r.URL }

// Postpone is the error by which a downloader middleware, a callback or a pipeline
// puts the request back at the head of its queue as if it had not been tried.
type Postpone struct {
	After time.Duration
}

func (*Postpone) Error() string { return "postponed" }

// DropItem is the error by which a pipeline discards an item on purpose.
// Unlike other errors it does not count towards MAX_FAILED_SHARE.
type DropItem struct {
	Reason string
}

func (d *DropItem) Error() string { return d.Reason }

// A PanicError is a panic in a callback or component, caught so that the crawl
// can go on.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }
