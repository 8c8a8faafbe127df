package middleware

import (
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter"
)

const (
	// blocksPerProbe is how many blocks in a row lead to asking for a page that has worked.
	blocksPerProbe = 10
	// giveUpTime is how long a host is left alone, which matters to a crawl that runs for days.
	giveUpTime = 15 * time.Minute
)

// blockedHosts counts each origin's blocks. Each process of a fleet counts for itself.
type blockedHosts struct {
	limit int // BLOCK_LIMIT

	mu       sync.Mutex
	byOrigin map[string]*blockedHost
}

func (all *blockedHosts) of(origin string) *blockedHost {
	all.mu.Lock()
	defer all.mu.Unlock()
	if known := all.byOrigin[origin]; known != nil {
		return known
	}
	if len(all.byOrigin) >= maxOrigins {
		maps.DeleteFunc(all.byOrigin, func(_ string, h *blockedHost) bool { return h.givenUpOver() == "" })
	}
	h := &blockedHost{origin: strings.Clone(origin)}
	all.byOrigin[h.origin] = h
	return h
}

// A blockedHost is what is known of one origin's blocks.
type blockedHost struct {
	origin string
	warned atomic.Bool // its first block has been logged

	mu        sync.Mutex
	inARow    int
	goodPage  string // the last that it served
	onlySome  bool   // it served goodPage amid blocks, so those are about the pages and not the pace
	blocker   string
	restUntil time.Time
}

func (h *blockedHost) answered(r *skitter.Request, resp *skitter.Response) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.inARow = 0
	h.onlySome = h.onlySome && r.Retries == 0 // a retry that works shows a block that passes
	// Sites often exempt robots.txt, and a probe must not load a file or a browser.
	if resp.Status == http.StatusOK && r.Method == http.MethodGet && r.CallbackName != "" && len(resp.Body) <= maxProbeSize {
		h.goodPage = r.URL
	}
}

// blocked counts a block. It returns a page to ask for again, if that is due.
func (h *blockedHost) blocked(limit int) (goodPage string, atLimit bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.inARow++
	atLimit = limit > 0 && h.inARow >= limit
	if (atLimit || h.inARow%blocksPerProbe == 0) && !time.Now().Before(h.restUntil) {
		goodPage, h.onlySome = h.goodPage, false
	}
	return goodPage, atLimit
}

func (h *blockedHost) stillServes() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.inARow, h.onlySome = 0, true
}

func (h *blockedHost) blocksOnlySome() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.onlySome
}

// giveUp reports false if the host was given up already. The count stays, so one more
// block after the rest gives it up again.
func (h *blockedHost) giveUp(blocker string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.restUntil) {
		return false
	}
	h.blocker, h.restUntil = blocker, time.Now().Add(giveUpTime)
	return true
}

// givenUpOver returns whose blocks the host is given up for, or "" if it is not.
func (h *blockedHost) givenUpOver() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.blocker != "" && !time.Now().Before(h.restUntil) {
		h.blocker = ""
	}
	return h.blocker
}
