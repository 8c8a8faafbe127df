package cli

import (
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/trial"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/rules"
)

func TestTheSummaryCountsFiles(t *testing.T) {
	var text strings.Builder
	writeSummary(&text, &crawl.Result{Stats: map[string]any{"file_status_count/uptodate": int64(1200), "file_status_count/failed": int64(2)}}, nil, false)
	if !strings.Contains(text.String(), "files     1,200 up to date, 2 failed\n") {
		t.Error(text.String())
	}
}

func TestTheSummarySaysWhyItemsAreMissingOrPartial(t *testing.T) {
	got := itemCounts(&crawl.Result{Items: 93, Dropped: 7, Stats: map[string]any{job.CountPartial: int64(46), job.CountRepeatedKey: int64(5)}})
	if got != "93 (46 partial, since a page failed), and 5 dropped for a repeated key, and 2 dropped" {
		t.Error(got)
	}
}

func TestARunThatMatchedNothingIsToldOfRendering(t *testing.T) {
	r := &crawl.Result{Finished: true, Checks: skitter.Checks{Warnings: []string{"each (li) of list never matched"}}}
	if got := advice(r, nil, false); !strings.Contains(got, "needs render") {
		t.Error(got)
	}
	r.Stats = map[string]any{"render/page_count": int64(1)}
	if got := advice(r, nil, false); got != "" {
		t.Error(got)
	}
}

func TestABlockedRunIsToldToRetry(t *testing.T) {
	r := &crawl.Result{
		Finished: true, Fates: map[skitter.Fate]int64{skitter.FateBlocked: 12},
		Checks: skitter.Checks{Alarms: []skitter.Alarm{{Kind: skitter.AlarmFailedRequests}}},
	}
	for _, stored := range []bool{true, false} {
		if got := advice(r, crawl.ErrSpider, stored); !strings.Contains(got, "--retry-failed") || strings.Contains(got, "fix the spider") {
			t.Error(got)
		}
	}
}

func TestARepairsDiffHasOnlyTheChangedLines(t *testing.T) {
	lines := describeRepair(&trial.Repair{Rules: "c\nsame\nd\nsame\n"}, "s.yaml", []byte("a\nsame\nb\nsame\n"))
	if got := strings.Join(lines, "\n"); strings.Contains(got, "-same") || !strings.Contains(got, "-b\n+d") {
		t.Error(got)
	}
}

func TestRowsThatNeedALookComeLast(t *testing.T) {
	whole := skitter.SessionCounts{Pages: 1, Items: 2}
	got := strings.Join(rowLines([]rules.RowResult{
		{Source: "down", Line: 2, Error: "HTTP 500"}, {Source: "redesigned", Line: 3, SessionCounts: whole}, {Source: "well", Line: 4, SessionCounts: whole},
	}, []skitter.Alarm{{Source: "redesigned"}}), "\n")
	if got != `well (line 4): 2 items from 1 page
down (line 2): FAILED: HTTP 500
redesigned (line 3): 2 items from 1 page; much worse than in the last good run` {
		t.Error(got)
	}
}
