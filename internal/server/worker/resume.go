package worker

import (
	"errors"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/frontier"
)

// abandon ends a job's last run, which was cancelled or stopped at a limit, so that the
// next crawl begins a new run instead of resuming it. The run is marked as failed, so it
// never becomes a baseline.
func abandon(location string, latest *job.Overview, spider skitter.Spider) error {
	store, err := job.Open(location, job.Options{
		Spider: latest.Spider, Args: latest.Args, Key: latest.Key, Callbacks: skitter.Bind(spider).Callbacks(), Stats: &skitter.Stats{},
	})
	if err != nil {
		return err
	}
	err = store.Begin(job.Listener{Queued: func(...frontier.Ticket) {}, Synced: func() {}, Spent: func() int64 { return 0 }, Failed: func(error) {}})
	if err == nil {
		err = store.End(job.Ending{Status: job.Finished, Reason: latest.Run.Reason, Error: "it was left unfinished"})
	}
	return errors.Join(err, store.Close())
}

// remainingLimits makes the limits on items and pages count for the whole run, as a
// crawl counts them for each process.
func remainingLimits(spider skitter.Spider, opts []crawl.Option, latest *job.Overview) (more []crawl.Option) {
	s, err := crawl.SettingsOf(spider, opts...)
	if err != nil {
		return nil // the crawl reports it
	}
	pages, _ := latest.Run.Stats[job.CountTried].(int64)
	if len(latest.Workers) > 0 {
		pages = 0 // a fleet that has not been empty is still counting them
	}
	for name, spent := range map[string]int64{"CLOSESPIDER_ITEMCOUNT": latest.Run.Items, "CLOSESPIDER_PAGECOUNT": pages} {
		if limit := s.Int(name); limit > 0 {
			more = append(more, crawl.Set(name, max(1, limit-int(spent))))
		}
	}
	return more
}
