package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/job"
)

const (
	progressEvery = 200 * time.Millisecond
	rateWindow    = 10 // so many ticks make the rate
)

// showProgress keeps a line about the crawls at the foot of a terminal.
func (a *app) showProgress(crawlers ...*crawl.Crawler) (stop func()) {
	if !a.console.IsTerminal() || !crawlers[0].Settings().Bool("LOG_ENABLED") {
		return func() {}
	}
	done := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() {
		defer a.console.SetStatus("")
		ticker := time.NewTicker(progressEvery)
		defer ticker.Stop()
		began := time.Now()
		var recent []progress
		for {
			select {
			case <-done:
				return
			case now := <-ticker.C:
				recent = append(recent[max(0, len(recent)-rateWindow):], measure(crawlers, now.Sub(began)))
				a.console.SetStatus(recent[len(recent)-1].line(recent[0]))
			}
		}
	})
	return func() {
		close(done)
		shown.Wait()
	}
}

type progress struct {
	elapsed                      time.Duration
	pages, items, failed, queued int64
}

func measure(crawlers []*crawl.Crawler, elapsed time.Duration) progress {
	p := progress{elapsed: elapsed}
	for _, c := range crawlers {
		p.queued += c.Pending()
		p.pages += c.Stats().Int(job.CountTried)
		p.items += c.Stats().Int(job.CountItems)
		p.failed += c.Stats().Int(job.CountFailed) + c.Stats().Int(job.CountInvalid)
	}
	return p
}

func (p progress) line(earlier progress) string {
	rate := float64(p.pages-earlier.pages) / max(p.elapsed-earlier.elapsed, progressEvery).Seconds()
	line := fmt.Sprintf("%s  %s (%.0f/s)  %s  %s to go", p.elapsed.Round(time.Second),
		console.Count(p.pages, "page"), rate, console.Count(p.items, "item"), console.Number(p.queued))
	if p.failed > 0 {
		line += "  " + console.Count(p.failed, "error")
	}
	return line
}
