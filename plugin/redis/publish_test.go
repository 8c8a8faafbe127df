package redis_test

import (
	"os"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/killtest"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestAFleetPublishesOnlyWhenItsRunEndsWell(t *testing.T) {
	t.Parallel()
	s := (&site{pages: 120, latency: 30 * time.Millisecond}).start(t)
	f := newFleet(t, testenv.Redis(t), pageRules, s.url, "-s", "JOB_LEASE_TIMEOUT=2", "-s", "CONCURRENT_REQUESTS=2", "-O", "out.jsonl", "-o", "added.jsonl")
	f.write("out.jsonl", "{}\n")
	f.write("added.jsonl", "{}\n")
	for i, signal := range []os.Signal{os.Kill, os.Interrupt} {
		worker := f.start()
		f.await("some pages", func() bool { return s.asked() > 15*(i+1) })
		worker.Signal(signal)
		worker.Wait()
		equal(t, "lines in the two files", len(f.lines("out.jsonl"))+len(f.lines("added.jsonl")), 2)
	}
	expectAll([]*killtest.Process{f.start(), f.start()}, 0, "items     121")
	equal(t, "lines in the replaced file", len(f.lines("out.jsonl")), 121)
	equal(t, "lines in the other", len(f.lines("added.jsonl")), 122)
}

func TestAgainAfterALimitBeginsAFleetsNextRun(t *testing.T) {
	t.Parallel()
	s := (&site{pages: 40}).start(t)
	f := newFleet(t, testenv.Redis(t), pageRules, s.url, "-s", "CLOSESPIDER_ITEMCOUNT=5", "--again", "-O", "out.jsonl")
	for _, run := range []string{"(run 1)", "(run 2)"} {
		f.start().Expect(0, run)
		equal(t, "items", len(f.lines("out.jsonl")), 5)
	}
}
