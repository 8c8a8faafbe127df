package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/engine/network"
	"github.com/skitter/skitter/internal/history/checks"
	"github.com/skitter/skitter/internal/history/deltafetch"

	"github.com/skitter/skitter/internal/engine/retry"
	"github.com/skitter/skitter/internal/extract/outputlimit"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/frontier"
	"github.com/skitter/skitter/settings"
)

const maxConcurrency = 100_000

// Settings returns the settings that the engine itself reads.
func Settings() []settings.Definition {
	return slices.Concat([]settings.Definition{
		{Name: "JOBDIR", Default: "", Help: "The folder that keeps the job, so that the same command resumes it. Without one the job is temporary."},
		{Name: "REDIS_URL", Default: "", Secret: true, Help: "Keep the job in Redis or Valkey, so that the same command on more machines shares the crawl."},
		{Name: "JOB_LEASE_TIMEOUT", Default: 30 * time.Second, Help: "With REDIS_URL, how long a worker may be silent before the others take over its work; at least 1 second."},
		{Name: "REDIS_START_URLS_KEY", Default: "%(name)s:start_urls", Help: "With REDIS_URL and --keep-alive, the list, set or sorted set from which start requests are taken; empty for none."},
		{Name: "REDIS_ITEMS_KEY", Default: "", Help: "With REDIS_URL, a list to which each item is added as JSON, such as %(name)s:items."},
		{Name: "JOB_KEEP_RUNS", Default: 0, Help: "How many of the job's newest runs keep their requests and items; 0 is all. The last good run always does."},
		{Name: "JOB_KEEP_REQUESTS", Default: 0, Help: "How many of a run's ended requests are kept for `skitter job why` and --retry-failed; 0 is all."},
		{Name: "JOB_KEEP_ITEMS", Default: 0, Help: "How many of a run's items are kept once every feed has taken them; 0 is all."},
		{Name: "KEEP_ALIVE", Default: false, Help: "Wait for more requests when none is left, as --keep-alive does."},
		{Name: "REVISIT_AFTER", Default: time.Duration(0), Help: "With --keep-alive, download each page again this long after its last visit; 0 is never."},
		{Name: "MAX_FAILED_SHARE", Default: checks.DefaultFailedShare, Max: 1, Help: "The share of a run's requests that may fail, or of its items that may be invalid, before it is a spider error."},
		{Name: "FEED_MAX_LAG", Default: 10_000, Help: "How many items a feed may fall behind before the crawl waits for it; 0 never waits."},

		{Name: "CONCURRENT_REQUESTS", Default: 128, Max: maxConcurrency, Help: "Pages in progress at once, from download to commit; 0 is 100,000. Unless it is set, downloads that stall stop counting after 2 seconds."},
		{Name: "CONCURRENT_REQUESTS_PER_DOMAIN", Default: 8, Max: maxConcurrency, Help: "Downloads at once from one host."},
		{Name: "CONCURRENT_REQUESTS_PER_IP", Default: 0, Max: maxConcurrency, Help: "Downloads at once from all the hosts at one IP address, beside each host's own limit; 0 is no limit."},
		{Name: "DOWNLOAD_DELAY", Default: time.Duration(0), Help: "The gap between the starts of requests to one host."},
		{Name: "RANDOMIZE_DOWNLOAD_DELAY", Default: true, Help: "Vary DOWNLOAD_DELAY between half and one and a half times."},
		{Name: "DOWNLOAD_SLOTS", Default: map[string]any{}, Help: "Exceptions by host or slot name, each with concurrency, delay and randomize_delay."},
		{Name: "SCHEDULER_ORDER", Default: "fifo", Choices: []string{"fifo", "lifo"}, Help: "Which of equal priorities goes first: the oldest (breadth first) or the newest (depth first)."},
		{Name: outputlimit.Setting, Default: outputlimit.Default, Help: "Bytes of items, requests and state that one page may yield, past which it is a callback error; 0 is no limit."},
		{Name: "TRAP_PAGE_LIMIT", Default: 250, Help: "How many pages in a row a growing family of URLs may give nothing new before it is cut off; 0 never cuts or reorders."},
		{Name: "MAX_PAGES_PER_HOST", Default: 0, Help: "How many pages a run takes from each host; 0 is no limit."},
		{Name: "DUPEFILTER_DEBUG", Default: false, Help: "Log each request that is dropped as already seen."},

		{Name: "CHANGES_FILE", Default: "", Help: "Where to write what is new, changed or gone since the job's last good run, as --changes does."},
		{Name: "CHANGES_IGNORE_FIELDS", Default: []string{}, Help: "Fields whose change is no news, such as the time of scraping."},

		{Name: "CLOSESPIDER_PAGECOUNT", Default: 0, Help: "Stop after this many pages; 0 is never."},
		{Name: "CLOSESPIDER_ITEMCOUNT", Default: 0, Help: "Stop once feeds have exactly this many items; 0 is never."},
		{Name: "CLOSESPIDER_TIMEOUT", Default: time.Duration(0), Help: "Stop after this long; 0 is never."},
		{Name: "CLOSESPIDER_ERRORCOUNT", Default: 0, Help: "Stop, as a spider error, after this many failed requests and invalid items; 0 is never."},
		{Name: "CLOSESPIDER_PAGECOUNT_NO_ITEM", Default: 0, Help: "Stop after this many pages in a row without an item; 0 is never."},
		{Name: "CLOSESPIDER_TIMEOUT_NO_ITEM", Default: time.Duration(0), Help: "Stop after this long without an item; 0 is never."},
	}, network.Settings(), deltafetch.Settings(), retry.Settings())
}

func frontierConfig(s *settings.Settings) (frontier.Config, error) {
	config := frontier.Config{
		Pages:      s.Int("CONCURRENT_REQUESTS"),
		PerAddress: s.Int("CONCURRENT_REQUESTS_PER_IP"),
		Pace:       frontier.Pace{Concurrency: s.Int("CONCURRENT_REQUESTS_PER_DOMAIN"), Delay: s.Duration("DOWNLOAD_DELAY"), Jitter: s.Bool("RANDOMIZE_DOWNLOAD_DELAY")},
		Slots:      map[string]frontier.Pace{},
		DepthFirst: s.String("SCHEDULER_ORDER") == "lifo",
	}
	if s.Source("CONCURRENT_REQUESTS") == settings.Default {
		config.Spare = network.SilentAllowed(config.Pages)
	}
	if config.Pages == 0 {
		config.Pages = maxConcurrency
	}
	if config.Pace.Concurrency < 1 {
		return config, fmt.Errorf("CONCURRENT_REQUESTS_PER_DOMAIN is %d; it must be at least 1", config.Pace.Concurrency)
	}
	var slots map[string]struct {
		Concurrency *int           `json:"concurrency"`
		Delay       *time.Duration `json:"delay"`
		Jitter      *bool          `json:"randomize_delay"`
	}
	if err := s.Decode("DOWNLOAD_SLOTS", &slots); err != nil {
		return config, err
	}
	for name, slot := range slots {
		pace := frontier.Pace{
			Concurrency: valueOr(slot.Concurrency, config.Pace.Concurrency),
			Delay:       valueOr(slot.Delay, config.Pace.Delay),
			Jitter:      valueOr(slot.Jitter, config.Pace.Jitter),
		}
		if pace.Concurrency < 1 || pace.Delay < 0 {
			return config, fmt.Errorf("DOWNLOAD_SLOTS: %s needs a concurrency of at least 1 and a delay of at least 0", name)
		}
		// A host's slot is in lower case, however it is typed here.
		config.Slots[name], config.Slots[strings.ToLower(name)] = pace, pace
	}
	return config, nil
}

func retention(s *settings.Settings) job.Retention {
	return job.Retention{Runs: s.Int("JOB_KEEP_RUNS"), Requests: int64(s.Int("JOB_KEEP_REQUESTS")), Items: int64(s.Int("JOB_KEEP_ITEMS"))}
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
