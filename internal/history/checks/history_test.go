package checks

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter"
)

func TestRunsThatEndTogetherEachKeepTheirBaseline(t *testing.T) {
	h := history{file: filepath.Join(t.TempDir(), "shop")}
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if err := h.save(baselineEntry, &baseline{}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
}

func TestHistoryFormat1(t *testing.T) {
	h := history{file: filepath.Join(t.TempDir(), "shop")}
	write := func(e entry, text string) {
		if err := os.WriteFile(h.file+e.extension, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(mapEntry, `{"format":1,"pages":{"7":{"items":2,"below":40,"branches":[{"page":8,"items":40}]}},"lists":{"7":{"last":3,"dead_end":true}},`+
		`"kinds":{"list":{"refused":0.25,"gives_items":true,"paged":true}},"failed_files":0.5}`)
	write(latestEntry, `{"format":1,"shown":[{"kind":"cut_branch","url":"https://shop.example/2"}],"published":42,"routes":"ab"}`)
	var pages storedMap
	var last latest
	if err := errors.Join(h.load(mapEntry, &pages), h.load(latestEntry, &last)); err != nil {
		t.Fatal(err)
	}
	if pages.Pages[7].Below != 40 || pages.Pages[7].Branches[0].Page != 8 || !pages.Lists[7].DeadEnd || !pages.Kinds["list"].IsPaged || pages.FailedFiles != 0.5 {
		t.Errorf("the map is %+v", pages)
	}
	if last.Published != 42 || last.Routes != "ab" || last.Shown[0].Kind != skitter.AlarmCutBranch {
		t.Errorf("the latest run is %+v", last)
	}
	write(mapEntry, `{"format":2}`)
	if err := h.load(mapEntry, &pages); err == nil || !strings.Contains(err.Error(), "newer skitter") {
		t.Errorf("a newer format: %v", err)
	}
}
