package crawl_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestKeepAliveTakesEachMessageOnce(t *testing.T) {
	s := &script{base: serve(t, http.HandlerFunc(anyPage)), paths: []string{"/a"}, parse: emitPath}
	idle := 0
	items, result, err := s.run(t, crawl.Set("KEEP_ALIVE", true), crawl.On(func(e skitter.SpiderIdle) {
		switch idle++; idle {
		case 1: // the crawl stays open all the same
		case 2:
			for _, id := range []string{"1", "2", "1"} {
				must(t, e.Crawler.SendOnce(id, &skitter.Request{URL: s.base + "/a", DontFilter: true}))
			}
			must(t, e.Crawler.Sync())
		default:
			e.Crawler.Close("enough")
		}
	}))
	must(t, err)
	if len(items) != 3 || result.Reason != "enough" || result.Finished {
		t.Errorf("%v, %+v", items, result)
	}
}

func TestRevisitsGoOnInTheNextProcess(t *testing.T) {
	const interval = 150 * time.Millisecond
	s := &script{paths: []string{"/to/a", "/status/404"}, parse: emitPath, config: skitter.Config{Key: []string{"p"}}}
	if _, err := crawl.New(s, crawl.Set("REVISIT_AFTER", interval)); !errors.Is(err, crawl.ErrUsage) || !strings.Contains(err.Error(), "--keep-alive") {
		t.Errorf("without --keep-alive: %v", err)
	}
	opts := []crawl.Option{crawl.Set("KEEP_ALIVE", true), crawl.Set("REVISIT_AFTER", interval), crawl.Set("JOBDIR", t.TempDir()), crawl.Set("CLOSESPIDER_ITEMCOUNT", 2)}
	began := time.Now()
	for range 2 {
		items, result, err := s.run(t, opts...)
		must(t, err)
		same(t, "items", items, slices.Repeat([]string{`{"p":"/a"}`}, 2))
		if result.Pending != 1 || result.Fates[skitter.FateHTTPError] != 1 {
			t.Errorf("%+v", result)
		}
	}
	if took := time.Since(began); took < 3*interval {
		t.Errorf("four visits took only %v", took)
	}
}
