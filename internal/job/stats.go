package job

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/plainjson"
)

// encodeStats never fails: a user's value that is not JSON is stored as text.
func encodeStats(snapshot map[string]any) []byte {
	data, err := json.Marshal(snapshot)
	if err == nil {
		return data
	}
	for key, value := range snapshot {
		if _, err := json.Marshal(value); err != nil {
			snapshot[key] = fmt.Sprint(value)
		}
	}
	return encodeStats(snapshot)
}

// RestoreStats fills stats from a stored snapshot, and then overwrites the job's own
// counts. The snapshot's figures for those may include commits that a crash lost.
func RestoreStats(stats *skitter.Stats, snapshot []byte, counts map[string]int64) error {
	var values map[string]any
	if err := plainjson.Decode(snapshot, &values); err != nil {
		return fmt.Errorf("%w: stats: %w", errDamaged, err)
	}
	for key, value := range values {
		if IsCount(key) {
			continue
		}
		if number, ok := value.(json.Number); ok {
			var err error
			if value, err = number.Int64(); err != nil {
				value, _ = number.Float64()
			}
		}
		stats.Set(key, value)
	}
	for key, n := range counts {
		stats.Set(key, n)
	}
	return nil
}

// IsCount reports whether a stat is one that the job counts itself.
func IsCount(key string) bool {
	switch key {
	case CountItems, CountDropped, CountInvalid, CountPartial, CountRepeatedKey, CountEnqueued, CountFiltered,
		CountTried, CountFailed, CountStartDone, CountStartEnded:
		return true
	}
	return strings.HasPrefix(key, CountFate) || strings.HasPrefix(key, CountCheck) || strings.HasPrefix(key, CountSession)
}

// Fill sets the record's figures from a run's counts and stored stats. Feeds may read
// the first itemLimit items, or all if that is 0.
func (r *RunRecord) Fill(counts map[string]int64, snapshot []byte, itemLimit int64) error {
	var stats skitter.Stats
	err := RestoreStats(&stats, snapshot, counts)
	var withheld int64
	if itemLimit > 0 {
		withheld = max(0, counts[CountItems]-itemLimit)
	}
	r.Stats = stats.Snapshot()
	r.count(counts, withheld)
	return err
}
