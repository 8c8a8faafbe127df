package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestRunDeliversEachItemOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "items.jsonl")
	result, err := crawl.Run(t.Context(), newShop(t, 100), crawl.Overwrite(path))
	must(t, err)
	same(t, "items", sortedLines(t, path), shopLines(100))
	if !result.Finished || result.Reason != "finished" || result.Items != 100 || result.Fates[skitter.FateDone] != 105 {
		t.Errorf("%+v", result)
	}
}

func TestMistakesAreRefusedBeforeTheFirstRequest(t *testing.T) {
	s := &shop{name: "shop", Base: serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))}
	for want, opt := range map[string]crawl.Option{
		"did you mean DOWNLOAD_DELAY": crawl.Set("DOWNLOAD_DELEY", 1),
		"CONCURRENT_REQUESTS":         crawl.Set("CONCURRENT_REQUESTS", "many"),
		`no argument "bsae"`:          crawl.Args(map[string]string{"bsae": "x"}),
		"JOBDIR":                      crawl.Again(),
		"no such component":           crawl.Set("DOWNLOADER_MIDDLEWARES", map[string]any{"nothing": nil}),
		"jsonl":                       crawl.Overwrite(filepath.Join(t.TempDir(), "items.what")),
	} {
		if _, err := crawl.Run(t.Context(), s, opt); !errors.Is(err, crawl.ErrUsage) || !strings.Contains(strings.ReplaceAll(err.Error(), `mean "`, "mean "), want) {
			t.Errorf("got %v, want wrong usage that says %q", err, want)
		}
	}
}

func TestADeadHostIsASpiderErrorWithItsCause(t *testing.T) {
	dead := httptest.NewServer(nil)
	dead.Close()
	_, _, err := (&script{base: dead.URL, paths: []string{"/"}}).run(t, crawl.Set("ROBOTSTXT_OBEY", true))
	if !errors.Is(err, crawl.ErrSpider) || !strings.Contains(err.Error(), "refused") {
		t.Errorf("the error is %v", err)
	}
}

func TestCancellingKeepsTheJobWhole(t *testing.T) {
	s, dir := newShop(t, 300), t.TempDir()
	path := filepath.Join(dir, "items.jsonl")
	opts := []crawl.Option{crawl.Overwrite(path), crawl.Set("JOBDIR", filepath.Join(dir, "job"))}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pages atomic.Int32
	result, err := crawl.Run(ctx, s, append(opts, crawl.On(func(skitter.ResponseReceived) {
		if pages.Add(1) == 100 {
			cancel()
		}
	}))...)
	if !errors.Is(err, context.Canceled) || result.Finished || result.Reason != "cancelled" {
		t.Fatalf("%+v, %v", result, err)
	}
	result, err = crawl.Run(t.Context(), s, opts...)
	must(t, err)
	same(t, "items", sortedLines(t, path), shopLines(300))
	if !result.Resumed || result.Items != 300 {
		t.Errorf("%+v", result)
	}
}

func TestSignalsComeInOrderAndAPanicHarmsNothing(t *testing.T) {
	var mu sync.Mutex
	var order []string
	note := func(signal any) {
		mu.Lock()
		defer mu.Unlock()
		order = append(order, strings.TrimPrefix(fmt.Sprintf("%T", signal), "skitter."))
	}
	s := &script{paths: []string{"/first"}, parse: emitPath}
	items, _, err := s.run(t,
		crawl.On(func(skitter.SpiderOpened) { panic("oh") }),
		crawl.On(func(e skitter.SpiderOpened) { note(e) }),
		crawl.On(func(e skitter.ResponseReceived) { note(e) }),
		crawl.On(func(e skitter.ItemScraped) { note(e) }),
		crawl.On(func(e skitter.SpiderIdle) {
			note(e)
			must(t, e.Crawler.Send(&skitter.Request{URL: s.base + "/second"}))
		}),
		crawl.On(func(e skitter.FeedsClosed) { note(e) }),
		crawl.On(func(e skitter.SpiderClosed) {
			note(e)
			if stats := e.Crawler.Stats(); stats.Int("item_scraped_count") != 2 || stats.Get("finish_reason") != "finished" {
				t.Errorf("the stats are not final: %v", stats.Snapshot())
			}
		}))
	must(t, err)
	same(t, "items", items, []string{`{"p":"/first"}`, `{"p":"/second"}`})
	same(t, "signals", order, strings.Fields(`SpiderOpened ResponseReceived ItemScraped SpiderIdle
		ResponseReceived ItemScraped SpiderIdle FeedsClosed SpiderClosed`))
}

type stamp struct {
	mark   string
	events *[]string
}

func (s stamp) Open(context.Context) error { *s.events = append(*s.events, "open "+s.mark); return nil }
func (s stamp) Close(context.Context) error {
	*s.events = append(*s.events, "close "+s.mark)
	return nil
}

func (s stamp) Process(_ *skitter.Page, item any) (any, error) {
	path := item.(map[string]string)["p"]
	if path == "/drop" {
		return nil, &skitter.DropItem{Reason: "unwanted"}
	}
	return map[string]string{"p": path + s.mark}, nil
}

func TestSettingsReorderAndTurnOffComponents(t *testing.T) {
	var events []string
	pipeline := func(mark string, order int, err error) skitter.Component {
		return skitter.NewPipeline(mark, order, func(skitter.Crawler) (stamp, error) { return stamp{mark, &events}, err })
	}
	s := &script{paths: []string{"/", "/drop"}, parse: emitPath}
	s.config.Components = []skitter.Component{pipeline("a", 1, nil), pipeline("b", 2, nil), pipeline("c", 3, nil), pipeline("d", 4, skitter.ErrNotConfigured)}
	items, result, err := s.run(t, crawl.Set("ITEM_PIPELINES", `{"a": 9, "c": null}`))
	must(t, err)
	same(t, "items", items, []string{`{"p":"/ba"}`})
	same(t, "events", events, []string{"open b", "open a", "close a", "close b"})
	if result.Dropped != 1 {
		t.Errorf("%+v", result)
	}
}

func TestItems(t *testing.T) {
	var got []string
	for item, err := range crawl.Items[product](t.Context(), newShop(t, 150)) {
		must(t, err)
		got = append(got, fmt.Sprintf(`{"sku":%q}`, item.SKU))
	}
	slices.Sort(got)
	same(t, "items", got, shopLines(150))
}

func TestItemsLosesNothingWhenTheLoopBreaks(t *testing.T) {
	s, job, seen := newShop(t, 150), crawl.Set("JOBDIR", t.TempDir()), map[string]bool{}
	for _, most := range []int{7, 1000} {
		for item, err := range crawl.Items[*product](t.Context(), s, job) {
			must(t, err)
			if seen[item.SKU] = true; len(seen) == most {
				break
			}
		}
	}
	if len(seen) != 150 {
		t.Errorf("%d items", len(seen))
	}
}

func TestItemsSaysWhyThereAreNone(t *testing.T) {
	type book struct{}
	var errs []string
	for _, err := range crawl.Items[book](t.Context(), newShop(t, 3)) {
		errs = append(errs, fmt.Sprint(err))
	}
	for _, err := range crawl.Items[map[string]int](t.Context(), newShop(t, 3)) {
		errs = append(errs, fmt.Sprint(err))
	}
	if len(errs) != 2 || !strings.Contains(errs[0], "none of type book") || !strings.Contains(errs[1], "does not fit map[string]int") {
		t.Errorf("%q", errs)
	}
}
