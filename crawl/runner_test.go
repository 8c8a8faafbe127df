package crawl_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/demo"
)

func TestARunnersSpidersShareHostLimitsSignalsAndAFeed(t *testing.T) {
	var now, most, closed atomic.Int32
	site := demo.Handler(30)
	base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := now.Add(1); n > most.Load() {
			most.Store(n)
		}
		time.Sleep(time.Millisecond)
		now.Add(-1)
		site.ServeHTTP(w, r)
	}))
	dir := t.TempDir()
	path := filepath.Join(dir, "all.json")
	for range 2 { // the second time, the jobs have finished
		runner := crawl.NewRunner(crawl.Overwrite(path), crawl.Set("CONCURRENT_REQUESTS_PER_DOMAIN", 2), crawl.Set("JOBDIR", filepath.Join(dir, "jobs")))
		skitter.Connect(runner.Signals(), func(skitter.SpiderClosed) { closed.Add(1) })
		results, err := runner.Run(t.Context(), &shop{base, "a"}, &shop{base, "../b"})
		must(t, err)
		_, err = runner.Run(t.Context(), &shop{base, "c"})
		must(t, errors.Join(err, runner.Close(t.Context())))
		if results[0].Spider != "a" || results[0].Items != 30 || results[1].Items != 30 {
			t.Errorf("%+v, %+v", results[0], results[1])
		}
		text, _ := os.ReadFile(path)
		var items []product
		must(t, json.Unmarshal(text, &items))
		if len(items) != 90 || most.Load() > 2 || closed.Load() != 3 {
			t.Errorf("%d items, %d requests at once, %d closed", len(items), most.Load(), closed.Load())
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("beside the jobs, the feed and its baselines there is more: %v", entries)
	}
}

func TestOneSpidersFailureStopsNoOther(t *testing.T) {
	runner := crawl.NewRunner()
	results, err := runner.Run(t.Context(), &shop{serve(t, http.NotFoundHandler()), "lost"}, newShop(t, 5))
	must(t, runner.Close(t.Context()))
	if !errors.Is(err, crawl.ErrSpider) || !strings.HasPrefix(err.Error(), "lost: ") || results[1].Items != 5 {
		t.Errorf("%v, %+v", err, results[1])
	}
}

func TestARunnerPausesResumesAndStops(t *testing.T) {
	runner := crawl.NewRunner(crawl.Set("CONCURRENT_REQUESTS", 1))
	var resumed atomic.Bool
	skitter.Connect(runner.Signals(), func(skitter.EngineStarted) {
		time.AfterFunc(50*time.Millisecond, func() {
			resumed.Store(true)
			runner.Resume()
		})
	})
	skitter.Connect(runner.Signals(), func(e skitter.RequestFinished) {
		if !resumed.Load() {
			t.Error("a page was crawled during the pause")
		}
		if e.Items > 0 {
			runner.Stop("enough")
		}
	})
	runner.Pause()
	for _, items := range []int64{1, 0} {
		results, err := runner.Run(t.Context(), newShop(t, 20))
		must(t, err)
		if r := results[0]; r.Reason != "enough" || r.Finished || r.Items != items {
			t.Errorf("%+v", r)
		}
	}
	must(t, runner.Close(t.Context()))
}
