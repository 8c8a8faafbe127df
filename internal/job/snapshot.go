package job

import (
	"errors"

	"github.com/skitter/skitter"
)

// Snapshot returns the items that the overview's run had at that moment, and still
// keeps, as a log that stores no cursors. Reading it leaves no trace in the job.
func Snapshot(view View, o *Overview) (ItemLog, error) {
	log := &snapshot{view: view, run: o.Run.Number}
	first, err := view.Items(log.run, 0, 1)
	if err != nil {
		return nil, err
	}
	if len(first) > 0 {
		log.first, log.last = first[0].ID, first[0].ID+o.Run.Items-o.Run.TrimmedItems-1
	}
	now, err := view.Status(log.run)
	if err != nil {
		return nil, err
	}
	if now.Run.TrimmedItems != o.Run.TrimmedItems {
		return nil, errTrimmed
	}
	return log, nil
}

var errTrimmed = errors.New("the running crawl dropped items before they could be exported; stop it, or raise JOB_KEEP_ITEMS or JOB_KEEP_RUNS")

// A snapshot is a fixed range of a run's items, whose ids have no gaps.
type snapshot struct {
	view        View
	run         int
	first, last int64
}

func (s *snapshot) Items(after int64, limit int) ([]skitter.FeedItem, error) {
	after = max(after, s.first-1)
	if after >= s.last {
		return nil, nil
	}
	items, err := s.view.Items(s.run, after, int(min(int64(limit), s.last-after)))
	if err == nil && (len(items) == 0 || items[0].ID != after+1) {
		return nil, errTrimmed
	}
	return items, err
}

func (*snapshot) Cursor(string) ([]byte, error)  { return nil, nil }
func (*snapshot) SetCursor(string, []byte) error { return nil }
