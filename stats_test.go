package skitter_test

import (
	"maps"
	"sync"
	"testing"

	"github.com/skitter/skitter"
)

func TestStatsLoseNoUpdate(t *testing.T) {
	var stats skitter.Stats
	stats.Set("sum", 5)
	stats.Set("text", "x")
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for n := range int64(100) {
				stats.Inc("sum", 1)
				stats.Max("max", -1-n)
				stats.Min("min", 1+n)
			}
		})
	}
	writers.Wait()
	snapshot := stats.Snapshot()
	stats.Clear()
	if want := map[string]any{"sum": int64(405), "max": int64(-1), "min": int64(1), "text": "x"}; !maps.Equal(snapshot, want) {
		t.Errorf("got %v", snapshot)
	}
	if stats.Get("sum") != nil || stats.Int("text") != 0 {
		t.Errorf("cleared, they are %v", stats.Snapshot())
	}
}
