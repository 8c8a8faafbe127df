package network

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter/internal/web/download"
)

// shortagePause is how long a download waits before it asks for a descriptor again.
const shortagePause = 100 * time.Millisecond

// FitToOpenFiles keeps downloads within half of the files that may be open. A quarter
// is for idle connections, and the rest for the job, feeds and DNS.
func FitToOpenFiles(concurrency int, logger *slog.Logger) int {
	files := openFileLimit()
	fitted := min(concurrency, max(1, files/2))
	if fitted < concurrency {
		logger.Warn("CONCURRENT_REQUESTS is lowered to half of the files that may be open; `ulimit -Hn` sets that limit", "from", concurrency, "to", fitted)
	}
	return fitted
}

// A shortage is a period in which no download can get a file descriptor. [FitToOpenFiles]
// cannot prevent one, since other crawls and the user's own code share the limit.
type shortage struct {
	began   atomic.Pointer[time.Time] // or nil
	warning sync.Once
}

// download waits until a shortage is over. That is not the host's fault, so the request
// spends no retry and does not fail.
func (n *Network) download(ctx context.Context, a *Attempt, slot string, wire *download.Request) (*download.Response, error) {
	for {
		got, err := n.client.Do(ctx, wire)
		if !download.IsOutOfFiles(err) {
			if n.shortage.began.Load() != nil {
				n.shortage.began.Store(nil)
			}
			return got, err
		}
		n.noteShortage()
		select {
		case <-time.After(shortagePause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if !a.unpaced { // its download slot has expired
			if err := a.permit.Start(ctx, slot); err != nil {
				return nil, err
			}
		}
	}
}

// noteShortage frees what it can, and ends the crawl once every download that held a
// descriptor has had the time to give it back.
func (n *Network) noteShortage() {
	const advice = "raise `ulimit -Hn`, or lower CONCURRENT_REQUESTS"
	n.client.CloseIdle()
	n.shortage.warning.Do(func() { n.Crawler.Logger().Warn("too many files are open, so downloads wait; " + advice) })
	n.shortage.began.CompareAndSwap(nil, new(time.Now()))
	if began, limit := n.shortage.began.Load(), n.defaults.Timeout; began != nil && limit > 0 && time.Since(*began) > limit {
		n.Crawler.Abort(fmt.Errorf("too many files have been open for %v, and no download can start; %s", limit, advice))
	}
}
