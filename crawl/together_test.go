package crawl_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestAgainAmongSpidersThatRunTogether(t *testing.T) {
	for reason, want := range map[string]struct {
		run                int // of the spider that had finished
		appended, replaced int
	}{"shutdown": {1, 40, 40}, "had enough": {2, 61, 40}} {
		t.Run(reason, func(t *testing.T) {
			dir, base := t.TempDir(), newShop(t, 20).Base
			appended, replaced := filepath.Join(dir, "a.jsonl"), filepath.Join(dir, "r.jsonl")
			// b goes first, so that the shared files are opened by the one that resumes.
			run := func(ofB ...crawl.Option) *crawl.Result {
				runner := crawl.NewRunner(crawl.Again(), crawl.Set("JOBDIR", filepath.Join(dir, "jobs")), crawl.Append(appended), crawl.Overwrite(replaced))
				a, err := runner.New(&shop{base, "a"})
				must(t, err)
				b, err := runner.New(&shop{base, "b"}, ofB...)
				must(t, err)
				_, err = b.Run(t.Context())
				must(t, err)
				result, err := a.Run(t.Context())
				must(t, errors.Join(err, runner.Close(t.Context())))
				return result
			}
			run(crawl.Set("CONCURRENT_REQUESTS", 1), crawl.On(func(e skitter.RequestFinished) {
				if e.Items > 0 {
					e.Crawler.Close(reason)
				}
			}))
			a := run()
			if got := fmt.Sprint(a.Run, len(sortedLines(t, appended)), len(sortedLines(t, replaced))); got != fmt.Sprint(want.run, want.appended, want.replaced) {
				t.Errorf("a's run, and the items in each file: got %s, want %v", got, want)
			}
			if a = run(); a.Run != want.run+1 || len(sortedLines(t, replaced)) != 40 {
				t.Errorf("once both had finished, a's run is %d, with %d items in all", a.Run, len(sortedLines(t, replaced)))
			}
		})
	}
}

func TestEachSpiderHasAChangeFeedOfItsOwn(t *testing.T) {
	dir, base := t.TempDir(), newShop(t, 3).Base
	run := func(name string) error {
		runner := crawl.NewRunner(crawl.Set("JOBDIR", filepath.Join(dir, "jobs")), crawl.Set("CHANGES_FILE", filepath.Join(dir, name)))
		_, err := runner.Run(t.Context(), &shop{base, "a"}, &shop{base, "b"})
		return errors.Join(err, runner.Close(t.Context()))
	}
	if err := run("changes.jsonl"); !errors.Is(err, crawl.ErrUsage) || !strings.Contains(err.Error(), "%(name)s") {
		t.Errorf("one file for both gives %v", err)
	}
	must(t, run("%(name)s.jsonl"))
	for _, name := range []string{"a.jsonl", "b.jsonl"} {
		if lines := sortedLines(t, filepath.Join(dir, name)); len(lines) != 3 {
			t.Errorf("%s has %q", name, lines)
		}
	}
}
