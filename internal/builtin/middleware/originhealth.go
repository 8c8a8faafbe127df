package middleware

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

const (
	// manyPages is how many different pages must fail in a row to make an outage of a
	// host whose good page still answers, as a cached home page would.
	manyPages = 32
	// maxExcuses is how many outages one request may meet without spending a retry. A
	// page that crashes its server would otherwise be asked for without end.
	maxExcuses = 3
	// maxExcused is the number of such requests at which an origin forgets them.
	maxExcused = 10_000
	// A long queue would be postponed as fast as it can be read, so the host rests
	// after each batch.
	postponeBatch = 32
	postponeRest  = 50 * time.Millisecond
)

type outageTiming struct {
	firstGap, maxGap time.Duration // between probes
	timeout          time.Duration // HOST_OUTAGE_TIMEOUT
}

// originHealth is what is known of whether one scheme, host and port answers. It only
// decides; [outages] does the downloading. It is safe for concurrent use.
type originHealth struct {
	name   string
	timing outageTiming

	closesHTML atomic.Bool // it has sent a page with </html>

	mu          sync.Mutex
	hasAnswered bool          // for more than robots.txt
	goodPage    goodPage      // or zero
	isRealPage  bool          // goodPage gave a 2xx, and is not robots.txt
	latency     time.Duration // of goodPage
	checkedAt   time.Time     // when goodPage last answered a check

	failures    int // downloads in a row
	failedPages int // those of them that were a page's first
	pageLimit   int // the failedPages that make an outage
	excused     map[skitter.Fingerprint]int

	outage      *outage // or nil
	recoveredAt time.Time
	postponed   int
}

// A goodPage is the last request that worked and is safe to send again.
type goodPage struct {
	method, url, contentType string
	body                     []byte
}

// An outage lasts until a probe is answered, even once the host is given up.
type outage struct {
	since     time.Time
	partial   bool // the good page tells nothing, so only queued pages can probe
	round     int  // probes that have failed
	gap       time.Duration
	nextProbe time.Time
	probing   bool
	givenUp   bool
}

func newOriginHealth(name string, timing outageTiming) *originHealth {
	return &originHealth{name: name, timing: timing, pageLimit: manyPages}
}

// A turn is what a request may do now.
type turn struct {
	kind     turnKind
	outage   *outage  // that a probe is for
	goodPage goodPage // for a probe to ask for first, or zero
	round    int
}

type turnKind int8

const (
	turnSend turnKind = iota
	turnWait
	turnFail
	turnProbe // the caller must call endProbe
)

func (h *originHealth) admit() turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	o := h.outage
	if o == nil {
		return turn{kind: turnSend}
	}
	late := time.Since(o.nextProbe)
	switch {
	case late < 0 && o.givenUp:
		return turn{kind: turnFail}
	case late < 0 || o.probing:
		return turn{kind: turnWait}
	case late > time.Minute:
		o.since = o.since.Add(late) // nobody was looking, as in a pause, so the host may have been up
	}
	o.probing = true
	if o.partial {
		return turn{kind: turnProbe, outage: o, round: o.round}
	}
	return turn{kind: turnProbe, outage: o, round: o.round, goodPage: h.goodPage}
}

func (h *originHealth) isDown() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.outage != nil && !h.outage.givenUp
}

// answered records that r was answered with resp or, if that is nil, a redirect.
// Harmless says that r's method allows sending it twice.
func (h *originHealth) answered(r *skitter.Request, resp *skitter.Response, harmless bool) {
	isRobots := strings.HasSuffix(r.URL, "/robots.txt")
	isRealPage := !isRobots && resp != nil && resp.Status/100 == 2
	// A URL that is asked for repeatedly, or is not to be cached, may move a cursor or log in.
	isRepeatable := harmless && !r.DontFilter && (!r.DontCache || r.Stream != nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failures, h.failedPages, h.hasAnswered = 0, 0, h.hasAnswered || !isRobots
	if isRepeatable && (isRealPage || !h.isRealPage) {
		h.goodPage, h.isRealPage = goodPage{r.Method, r.URL, first(r.Header, "Content-Type"), r.Body}, isRealPage
		if resp != nil {
			h.latency = resp.Latency
		}
	}
}

// failed records the failure of a download that began at began. It reports whether the
// host is down and, if a check is to decide that, the page to ask for. A request's last
// attempt is always checked, and an earlier one only if mayCheck.
func (h *originHealth) failed(r *skitter.Request, began time.Time, last, mayCheck bool) (down bool, check goodPage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.outage != nil || began.Before(h.recoveredAt) {
		return true, goodPage{}
	}
	// The page that linked here was downloaded by an earlier process, or by another worker.
	if !h.hasAnswered && r.Referer != "" && weburl.Origin(r.Referer) == h.name {
		h.hasAnswered, h.goodPage = true, goodPage{method: http.MethodGet, url: r.Referer}
	}
	if !h.hasAnswered {
		return false, goodPage{}
	}
	h.failures++
	if r.Retries == 0 && h.excused[r.Fingerprint()] == 0 {
		h.failedPages++
	}
	if h.failedPages >= h.pageLimit {
		h.pageLimit *= 2 // so that a long run of broken pages stops the crawl only a few times
		h.begin(true)
		return true, goodPage{}
	}
	if last || mayCheck && h.failures > 1 && time.Since(h.checkedAt) > h.timing.firstGap {
		return false, h.goodPage
	}
	return false, goodPage{}
}

// checked records how the good page did, and reports whether the host is down.
func (h *originHealth) checked(answered bool) (down bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if answered {
		h.checkedAt = time.Now()
	} else if h.outage == nil {
		h.begin(false)
	}
	return h.outage != nil
}

func (h *originHealth) begin(partial bool) {
	now := time.Now()
	h.outage = &outage{since: now, partial: partial, gap: h.timing.firstGap, nextProbe: now.Add(h.timing.firstGap)}
}

// excuse reports whether a request that has met an outage is spared the cost.
func (h *originHealth) excuse(request skitter.Fingerprint) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.excused == nil || len(h.excused) >= maxExcused {
		h.excused = map[skitter.Fingerprint]int{}
	}
	h.excused[request]++
	return h.excused[request] <= maxExcuses
}

// nextWait returns how long to postpone a request, and how long the host is to rest.
// The wait is random so that the next probe is a random one of the queue: a run of
// broken pages at its head must not pass for a dead host.
func (h *originHealth) nextWait() (wait, rest time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o := h.outage
	if o == nil || o.givenUp && !o.probing {
		return time.Millisecond, 0
	}
	h.postponed++
	if h.postponed%postponeBatch == 0 {
		rest = min(postponeRest, o.gap/8)
	}
	return max(time.Until(o.nextProbe), o.gap/2) + rand.N(o.gap/2) + time.Millisecond, rest
}

// probeTimeout shortens a download's timeout, lest one silent probe outlast the outage.
func (h *originHealth) probeTimeout(timeout time.Duration) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if enough := 15*time.Second + 4*h.latency; timeout == 0 || enough < timeout {
		return enough
	}
	return timeout
}

// outageNews is what a failed probe has changed.
type outageNews struct {
	confirmed            bool // it was the first, so the outage is more than a hiccup
	givenUp, justGivenUp bool
}

func (h *originHealth) probeFailed(retryAfter time.Duration) outageNews {
	h.mu.Lock()
	defer h.mu.Unlock()
	o, now := h.outage, time.Now()
	left := h.timing.timeout - now.Sub(o.since)
	news := outageNews{confirmed: o.round == 0, givenUp: o.givenUp || left <= 0, justGivenUp: !o.givenUp && left <= 0}
	o.round++
	o.gap, o.givenUp = min(2*o.gap, h.timing.maxGap), news.givenUp
	if o.givenUp {
		o.nextProbe = now.Add(min(h.timing.timeout, time.Minute)) // a crawl that goes on may find it up again
	} else {
		o.nextProbe = now.Add(max(min(o.gap, left), retryAfter))
	}
	return news
}

// endProbe lets the next probe go when it is due.
func (h *originHealth) endProbe(o *outage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o.probing = false
}

// recover ends the outage. Only its probe calls it.
func (h *originHealth) recover() (lasted time.Duration, confirmed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o := h.outage
	h.outage, h.recoveredAt, h.failures, h.failedPages = nil, time.Now(), 0, 0
	return time.Since(o.since), o.round > 0
}
