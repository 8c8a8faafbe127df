package extension_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type twoPages struct{}

func (*twoPages) Name() string                   { return "two" }
func (s *twoPages) Start(c *skitter.Start) error { return c.Visit("data:,1", s.First) }
func (s *twoPages) First(p *skitter.Page) error  { return p.Visit("data:,2", s.Second) }

func (*twoPages) Second(p *skitter.Page) error {
	p.Emit(map[string]int{"n": 1})
	return nil
}

type record struct {
	Msg                  string
	Pages, Items         int
	Stats, Delta, Timing map[string]any
}

// run returns the log's records by their message.
func run(t *testing.T, opts ...crawl.Option) (*crawl.Result, map[string][]record, error) {
	t.Helper()
	var log bytes.Buffer
	result, err := crawl.Run(t.Context(), &twoPages{}, append(opts, crawl.Logger(slog.New(slog.NewJSONHandler(&log, nil))))...)
	records := map[string][]record{}
	for line := range strings.Lines(log.String()) {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		records[r.Msg] = append(records[r.Msg], r)
	}
	return result, records, err
}

func TestCoreStatsSpanAResumedJob(t *testing.T) {
	job := crawl.Set("JOBDIR", t.TempDir())
	first, _, err := run(t, job, crawl.Set("CLOSESPIDER_PAGECOUNT", 1))
	if err != nil || first.Finished {
		t.Fatal(first, err)
	}
	_, log, err := run(t, job, crawl.Set("STATS_DUMP", true))
	if err != nil || len(log["final stats"]) != 1 {
		t.Fatal(log, err)
	}
	stats := log["final stats"][0].Stats
	if stats["start_time"] != first.Stats["start_time"] || stats["response_received_count"] != 2.0 ||
		stats["finish_time"].(string) < stats["start_time"].(string) || stats["items_per_minute"].(float64) <= 0 ||
		stats["elapsed_time_seconds"].(float64) <= first.Stats["elapsed_time_seconds"].(float64) || stats["memusage/max"].(float64) < 1<<20 {
		t.Errorf("first %v\nthen %v", first.Stats, stats)
	}
}

func TestProgressAndPeriodicLog(t *testing.T) {
	// The crawl stays open until lines have been logged with nothing left to do.
	linger := crawl.On(func(idle skitter.SpiderIdle) {
		for lines := idle.Crawler.Stats().Int("log_count/INFO"); idle.Crawler.Stats().Int("log_count/INFO") < lines+20; {
			time.Sleep(time.Millisecond)
		}
	})
	_, log, err := run(t, linger, crawl.Set("LOGSTATS_INTERVAL", "5ms"), crawl.Set("PERIODIC_LOG_TIMING_ENABLED", true),
		crawl.Set("PERIODIC_LOG_DELTA", true), crawl.Set("PERIODIC_LOG_STATS", map[string][]string{"include": {"item_", "finish_"}, "exclude": {"time"}}))
	if err != nil {
		t.Fatal(err)
	}
	if last := log["progress"][len(log["progress"])-1]; last.Pages != 2 || last.Items != 1 {
		t.Errorf("progress is %+v", last)
	}
	responses := 0.0
	var last record
	for _, last = range log["periodic log"] {
		n, _ := last.Delta["response_received_count"].(float64)
		responses += n
	}
	if responses != 2 || last.Stats["finish_reason"] != "finished" || last.Stats["item_scraped_count"] != 1.0 ||
		last.Stats["finish_time"] != nil || last.Stats["memusage/max"] != nil || last.Timing["log_interval"] != 0.005 {
		t.Errorf("the changes add up to %v responses, and the last line is %+v", responses, last)
	}
	if _, _, err := run(t, crawl.Set("PERIODIC_LOG_STATS", `{"inclde": []}`)); !errors.Is(err, crawl.ErrUsage) {
		t.Errorf("a misspelt filter gives %v", err)
	}
}

func TestMemoryLimit(t *testing.T) {
	var warnings atomic.Int32
	result, _, err := run(t, crawl.Set("MEMUSAGE_LIMIT_MB", 2), crawl.Set("MEMUSAGE_WARNING_MB", 1),
		crawl.On(func(skitter.MemoryWarning) { warnings.Add(1) }))
	if !errors.Is(err, crawl.ErrSpider) || !strings.Contains(err.Error(), "MEMUSAGE_LIMIT_MB") {
		t.Fatalf("the error is %v", err)
	}
	if result.Reason != "memusage_exceeded" || result.Finished || warnings.Load() != 1 || result.Stats["memusage/limit_reached"] != int64(1) {
		t.Errorf("%d warnings, %+v", warnings.Load(), result)
	}
}
