package killtest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/killtest"
)

func TestACrawlStopsAtEachLimitAndResumes(t *testing.T) {
	for _, test := range []struct {
		limit   string
		latency time.Duration
		items   [2]int // the least and the most
	}{
		{"CLOSESPIDER_ITEMCOUNT=7", 0, [2]int{7, 7}},
		{"CLOSESPIDER_PAGECOUNT=6", 0, [2]int{5, 5}},
		{"CLOSESPIDER_PAGECOUNT_NO_ITEM=1", 0, [2]int{0, 0}},
		{"CLOSESPIDER_TIMEOUT=0.2", 30 * time.Millisecond, [2]int{0, 10}},
		{"CLOSESPIDER_TIMEOUT_NO_ITEM=0.02", 30 * time.Millisecond, [2]int{0, 10}},
	} {
		t.Run(test.limit, func(t *testing.T) {
			t.Parallel()
			c := killtest.New(t, killtest.NewSite(t, 20, test.latency), 1)
			reason, _, _ := strings.Cut(strings.ToLower(test.limit), "=")
			c.Start(append(stored, "-s", "CONCURRENT_REQUESTS=1", "-s", test.limit)...).Expect(0, ": "+reason+"\n", "resume")
			if n := len(killtest.Read(t, c.Path("out.json"))); n < test.items[0] || n > test.items[1] {
				t.Errorf("%d items, want %v", n, test.items)
			}
			c.Start(stored...).Expect(0, "finished")
			c.Site.Check(t, killtest.Read(t, c.Path("out.json")))
		})
	}
}

func TestEachProcessDeliversItsCountOfItems(t *testing.T) {
	c := killtest.New(t, killtest.NewSite(t, 25, 0), 1)
	for _, want := range []int{10, 20, 25} {
		c.Start(append(stored, "-s", "CLOSESPIDER_ITEMCOUNT=10")...).Expect(0)
		if got := len(killtest.Read(t, c.Path("out.json"))); got != want {
			t.Fatalf("%d items, want %d", got, want)
		}
	}
	c.Site.Check(t, killtest.Read(t, c.Path("out.json")))
}

func TestErrorsStopACrawlAndAreTriedAgain(t *testing.T) {
	c := killtest.New(t, killtest.NewSite(t, 100, 0), 1)
	args := slices.Concat(stored, []string{"-o", "out.csv.gz", "-s", "RETRY_ENABLED=false"})
	c.Start(append(args, "-s", "CLOSESPIDER_ERRORCOUNT=2")...).Expect(1, "CLOSESPIDER_ERRORCOUNT (2)", "HTTP 500")
	c.Start(args...).Expect(1, "over MAX_FAILED_SHARE")
	c.Start(args...).Expect(1, "had already finished", "over MAX_FAILED_SHARE")
	failed := killtest.Start(t, c.Dir, nil, "job", "failed", "job").Expect(0).Stdout()
	if !strings.Contains(failed, c.Site.URL+"/p/7\thttp_error\tHTTP 500") {
		t.Errorf("failed:\n%s", failed)
	}
	c.Start(append(args, "--retry-failed")...).Expect(0, "finished")
	c.Site.Check(t, killtest.Read(t, c.Path("out.json")))
	c.Site.Check(t, killtest.Read(t, c.Path("out.csv.gz")))
	if c.Site.Asked("/p/1") != 1 {
		t.Error("a page that had not failed was fetched again")
	}
}
