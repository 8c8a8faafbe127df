package crawl

import (
	"errors"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine"
	"github.com/skitter/skitter/internal/job"
)

// The kinds of error, for [errors.Is].
var (
	// ErrSpider means that the crawl ran and went wrong: no start request succeeded, the
	// spider failed, or too many requests or items did. It is exit status 1.
	ErrSpider = errors.New("spider error")
	// ErrUsage means that the arguments, settings, feeds or job are wrong, and nothing was
	// fetched. It is exit status 2.
	ErrUsage = errors.New("wrong usage")
	// ErrSystem is a failure of the disk, the job's store or a feed. It is exit
	// status 3.
	ErrSystem = errors.New("system error")
)

// A classified error matches its kind without repeating it in its text.
type classified struct {
	error
	kind error
}

func (c classified) Unwrap() []error { return []error{c.error, c.kind} }

func classify(kind, err error) error {
	if err == nil {
		return nil
	}
	return classified{err, kind}
}

// A Result describes a run. Its counts cover the whole run, including earlier processes if
// it was resumed. Elapsed and Problems cover only this process.
type Result struct {
	Spider string
	Run    int
	// Reason is "finished", "shutdown", "cancelled", a CLOSESPIDER_ setting in lower
	// case, "start_error", "spider_error", "system_error", or what Close was given.
	Reason string
	// Finished says that nothing is left to download.
	Finished bool
	// Resumed says that an earlier process began the run. AlreadyFinished says that it
	// also finished crawling, so that this process only brought the feeds up to date.
	Resumed, AlreadyFinished bool
	Elapsed                  time.Duration

	Feeds    int   // how many the items went to
	Items    int64 // that feeds may read
	Withheld int64 // scraped past CLOSESPIDER_ITEMCOUNT, and kept for the job's next process
	Dropped  int64 // by a pipeline, or for a repeated key
	Invalid  int64
	Pending  int64 // requests without a fate
	Fates    map[skitter.Fate]int64
	Problems []Problem // the commonest first
	Checks   skitter.Checks
	Stats    map[string]any

	// Unpublished lists the feeds that did not get the run's items.
	Unpublished []Unpublished
}

// Unpublished is a feed that did not get a run's items. Either it failed, or it was left
// as earlier runs wrote it because this run did not end well.
type Unpublished struct {
	Feed   string `json:"feed"` // its URI, without secrets
	Failed bool   `json:"failed"`
	// Backup is the file that has the items of a crawl without a stored job, if there were any.
	Backup string `json:"backup,omitempty"`
	// Path is the feed's file, if moving Backup there would publish the items.
	Path string `json:"path,omitempty"`
}

// A Problem is a group of similar errors, with one of them as an example.
type Problem struct {
	Kind    string `json:"kind"` // a fate, or "invalid_item"
	Message string `json:"message"`
	URL     string `json:"url"`
	Count   int64  `json:"count"`
}

func newResult(c *Crawler, o *engine.Outcome) *Result {
	r := &Result{
		Spider: c.Spider().Name(), Run: o.Run.Number, Reason: o.Ending.Reason, Finished: o.Ending.Status.Complete(),
		Resumed: o.Run.Resumed, AlreadyFinished: o.Run.Status.Complete(), Elapsed: o.Elapsed, Feeds: c.feeds,
		Items: o.Progress.Items - o.Progress.Withheld, Withheld: o.Progress.Withheld, Pending: o.Progress.Pending,
		Dropped: o.Counts[job.CountDropped], Invalid: o.Counts[job.CountInvalid],
		Fates: map[skitter.Fate]int64{}, Checks: o.Checks, Stats: c.Stats().Snapshot(),
	}
	for key, n := range o.Counts {
		if fate, ok := strings.CutPrefix(key, job.CountFate); ok && n > 0 {
			r.Fates[skitter.Fate(fate)] = n
		}
	}
	for _, u := range c.engine.Unpublished() {
		r.Unpublished = append(r.Unpublished, Unpublished(u))
	}
	for _, p := range o.Problems {
		r.Problems = append(r.Problems, Problem{Kind: p.Kind, Message: p.Message, URL: p.URL, Count: p.Count})
	}
	return r
}
