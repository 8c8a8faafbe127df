package feed_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
)

var (
	bad     = feed.Outcome{Finished: true}
	atLimit = feed.Outcome{Good: true}
)

// deliver writes the job's items as a crawl would, before it ends so.
func deliver(t *testing.T, job *feedtest.Job, opts feed.Options, outcome feed.Outcome, feeds ...skitter.Feed) []feed.Unpublished {
	t.Helper()
	set := job.Open(t, opts, feeds...)
	job.CatchUp(t, set)
	if err := set.Close(t.Context(), outcome); err != nil {
		t.Fatal(err)
	}
	return set.Unpublished()
}

func wantListing(t *testing.T, want string) {
	t.Helper()
	if got := listing(t, "."); got != want {
		t.Errorf("the folder has %q; want %q", got, want)
	}
}

func temporaryJob(items ...string) *feedtest.Job {
	job := feedtest.NewJob(items...)
	job.Run.Job, job.Run.Durable, job.Run.Temporary = "tempjob", false, true
	return job
}

func TestOnlyAGoodRunChangesEarlierOutput(t *testing.T) {
	for _, f := range []skitter.Feed{
		{URI: "o.json", Overwrite: true}, {URI: "o.json"}, {URI: "o.csv"}, {URI: "o.xml.gz"},
		{URI: "o.xlsx", Overwrite: true}, {URI: "o.parquet", Overwrite: true},
		{URI: "[o]-%(batch_id)02d.jsonl", Overwrite: true, BatchItemCount: 2}, {URI: "o-%(batch_id)d.csv", BatchItemCount: 2},
		{URI: "o-%(batch_id)d.xlsx", Overwrite: true, BatchItemCount: 2},
	} {
		t.Run(fmt.Sprint(f.URI, f.Overwrite), func(t *testing.T) {
			// nights returns what the folder holds after two runs, the second of them in slices.
			nights := func(opts feed.Options, check func(*feedtest.Job)) string {
				t.Chdir(t.TempDir())
				job := feedtest.NewJob(`{"a":1}`, `{"a":2}`, `{"a":3}`)
				job.MustDeliver(t, f)
				job.Again(`{"a":4}`, `{"a":5,"late":1}`, `{"a":6}`)
				check(job)
				deliver(t, job, opts, atLimit, f)
				job.Add("item", `{"a":7}`, `{"a":8}`)
				check(job)
				if left := deliver(t, job, opts, good, f); left != nil {
					t.Errorf("a good run left %v", left)
				}
				return listing(t, ".")
			}
			held := nights(feed.Options{}, func(job *feedtest.Job) {
				before := listing(t, ".")
				if left := deliver(t, job, feed.Options{}, bad, f); len(left) != 1 {
					t.Errorf("unpublished: %v", left)
				}
				wantListing(t, before)
			})
			live := nights(feedtest.With(t, "FEED_PUBLISH", "live"), func(*feedtest.Job) {})
			if held != live && !strings.HasSuffix(f.URI, ".xlsx") { // which has the time in it
				t.Errorf("held, it ends as %q; live, as %q", held, live)
			}
		})
	}
}

func TestOutputWithNothingToProtectIsWrittenAsTheCrawlGoes(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "live.jsonl", "old")
	deliver(t, feedtest.NewJob(`{"a":1}`), feedtest.With(t, "FEED_PUBLISH", "live"), bad, skitter.Feed{URI: "live.jsonl", Overwrite: true})
	job, f := feedtest.NewJob(`{"a":1}`), skitter.Feed{URI: "new.jsonl", Overwrite: true}
	deliver(t, job, feed.Options{}, feed.Outcome{}, f)
	job.Add("item", `{"a":2}`) // the file is this run's own
	deliver(t, job, feed.Options{}, bad, f)
	wantListing(t, "live.jsonl={\"a\":1}\n new.jsonl={\"a\":1}\n{\"a\":2}\n")
}

func TestALaterBatchIsProtectedWhenTheFirstWasTakenAway(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "o-2.jsonl", "old")
	deliver(t, feedtest.NewJob(`{"a":1}`, `{"a":2}`), feed.Options{}, bad, skitter.Feed{URI: "o-%(batch_id)d.jsonl", Overwrite: true, BatchItemCount: 1})
	wantListing(t, "o-2.jsonl=old")
}

func TestATemporaryJobsItemsWaitBesideTheFeed(t *testing.T) {
	t.Chdir(t.TempDir())
	feeds := []skitter.Feed{{URI: "o.csv", Overwrite: true}, {URI: "p.jsonl"}, {URI: "q.xlsx", Overwrite: true}, {URI: "sqlite:r.db?table=t"}}
	feedtest.NewJob(`{"a":1}`).MustDeliver(t, feeds...)

	if err := os.Chmod("o.csv", 0o600); err != nil {
		t.Fatal(err)
	}
	job := temporaryJob(`{"a":2}`)
	set := job.Open(t, feed.Options{}, feeds...)
	job.CatchUp(t, set)
	wantFile(t, "o.csv.unpublished", "a\r\n2\r\n") // so a kill loses nothing
	if info, err := os.Stat("o.csv.unpublished"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is not as private as its feed: %v, %v", info, err)
	}
	if err := set.Close(t.Context(), bad); err != nil {
		t.Fatal(err)
	}
	const stamp = ".unpublished-2026-01-02T15-04-05-tempjo"
	for i, want := range []string{"o.csv.unpublished", "p.jsonl" + stamp, "q.xlsx.unpublished.jsonl", "r.db.t" + stamp + ".jsonl"} {
		u := set.Unpublished()[i]
		if filepath.Base(u.Backup) != want || (u.Path != "") != (i == 0) || !strings.Contains(read(t, want), "2") {
			t.Errorf("got %+v; want a backup in %s", u, want)
		}
	}
	wantFile(t, "o.csv", "a\r\n1\r\n")

	// A good run supersedes only the items that it would have replaced anyway.
	job = temporaryJob(`{"a":3}`)
	job.Run.Job = "another"
	deliver(t, job, feed.Options{}, good, feeds...)
	wantFile(t, "o.csv", "a\r\n3\r\n")
	if left, _ := filepath.Glob("*unpublished*"); fmt.Sprint(left) != fmt.Sprint([]string{"p.jsonl" + stamp, "r.db.t" + stamp + ".jsonl"}) {
		t.Errorf("backups: %v", left)
	}
}

func TestAFeedThatFailsWhilePublishingIsLeftWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "o.csv", "a\r\nold\r\n")
	write(t, "p.jsonl", "old")
	job := temporaryJob()
	for range 20_000 { // more than one write
		job.Add("item", `{"a":"x"}`)
	}
	job.Add("item", `{"a":"€"}`)
	set := job.Open(t, feed.Options{}, skitter.Feed{URI: "o.csv", Encoding: "iso-8859-2"}, skitter.Feed{URI: "p.jsonl", Overwrite: true})
	if err := set.Close(t.Context(), good); err == nil || len(set.Unpublished()) != 1 || !set.Unpublished()[0].Failed {
		t.Fatalf("got %v, and %+v", err, set.Unpublished())
	}
	wantFile(t, "o.csv", "a\r\nold\r\n")
	for _, name := range []string{"p.jsonl", set.Unpublished()[0].Backup} {
		if n := strings.Count(read(t, name), "\n"); n != 20_001 {
			t.Errorf("%s has %d lines", name, n)
		}
	}
	if left, _ := filepath.Glob(".*"); left != nil {
		t.Errorf("%v were left", left)
	}
}

func TestASharedFileIsReplacedOnlyIfEveryCrawlIsGood(t *testing.T) {
	for outcome, want := range map[feed.Outcome]string{bad: "old", good: "{\"a\":1}\n{\"b\":2}\n"} {
		t.Chdir(t.TempDir())
		write(t, "o.jsonl", "old")
		write(t, "o.xlsx", "old")
		write(t, "added.jsonl", "{}\n")
		feeds := []skitter.Feed{{URI: "o.jsonl", Overwrite: true}, {URI: "o.xlsx", Overwrite: true}, {URI: "added.jsonl"}}
		opts, second := feed.Options{Shared: &feed.Group{Dir: t.TempDir()}}, feedtest.NewJob(`{"b":2}`)
		second.Run.Spider = "second"
		deliver(t, feedtest.NewJob(`{"a":1}`), opts, good, feeds...)
		deliver(t, second, opts, outcome, feeds...)
		if err := opts.Shared.Close(context.Background()); err != nil {
			t.Fatal(err)
		}
		wantFile(t, "o.jsonl", want)
		if kept := read(t, "o.xlsx") == "old"; kept == outcome.Good {
			t.Errorf("after %+v, o.xlsx kept: %v", outcome, kept)
		}
		wantFile(t, "added.jsonl", "{}\n"+strings.Replace(want, "old", "{\"a\":1}\n", 1))
	}
}

// mountedFS has files that, like those mounted into a container, cannot be renamed over.
type mountedFS struct{ disk.OS }

func (mountedFS) Rename(string, string) error { return syscall.EBUSY }

func TestPublishingKeepsTheFilesLinkAndMode(t *testing.T) {
	for _, fs := range []disk.FS{disk.OS{}, mountedFS{}} {
		t.Chdir(t.TempDir())
		write(t, "real.json", "[\n{}\n]\n")
		if err := errors.Join(os.Chmod("real.json", 0o666), os.Symlink("real.json", "o.json")); err != nil {
			t.Skip(err)
		}
		deliver(t, feedtest.NewJob(`{"a":1}`), feed.Options{FS: fs}, good, skitter.Feed{URI: "o.json"})
		wantListing(t, "o.json=[\n{},\n{\"a\":1}\n]\n real.json=[\n{},\n{\"a\":1}\n]\n")
		if info, err := os.Stat("real.json"); err != nil || info.Mode().Perm() != 0o666 {
			t.Errorf("got %v, %v", info, err)
		}
	}
}
