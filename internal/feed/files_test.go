package feed_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
)

func TestAppendingToOthersFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ name, before, after string }{
		{"o.jl", "{\"a\":0}", "{\"a\":0}\n{\"a\":1,\"b\":2}\n"},
		{"o.jl", "", "{\"a\":1,\"b\":2}\n"},
		{"o.json", "[]", "[\n{\"a\":1,\"b\":2}\n]\n"},
		{"o.json", "\ufeff[\r\n  {\"a\": 0}\r\n]\r\n\r\n", "\ufeff[\r\n  {\"a\": 0},\n{\"a\":1,\"b\":2}\n]\n"},
		{"o.csv", "b,a\n3,4", "b,a\n3,4\r\n2,1\r\n"},
		{"o.csv", "\ufeff\"a\",z\n\n\"x\ny\",\"\"\"\"\n", "\ufeff\"a\",z,b\r\n\"x\ny\",\"\"\"\",\r\n1,,2\r\n"},
		{"o.csv", "B, A\n", "B, A\n2,1\r\n"},
		{"o.csv", "A,a,B,b\n", "A,a,B,b\n,1,,2\r\n"},
		{"o.csv", "\r\n", "a,b\r\n1,2\r\n"},
		{"o.xml", "<items><item/></items>", "<items><item/>\n<item><a>1</a><b>2</b></item>\n</items>\n"},
	} {
		write(t, c.name, c.before)
		feedtest.NewJob(`{"a":1,"b":2}`).MustDeliver(t, skitter.Feed{URI: c.name})
		wantFile(t, c.name, c.after)
	}
	for _, c := range []struct{ name, before, why string }{
		{"o.jl", "{\"a\":0}\n{\"a\":", "line 2"},
		{"o.json", `[{"a":0},`, "not valid JSON"},
		{"o.json", `[][]`, "something follows"},
		{"o.json", `{"a":0}`, "not a JSON array"},
		{"o.csv", "a;b\n1;2\n", "delimiter"},
		{"o.csv", "Prices\na,b\n1,2\n", "header in its first row"},
		{"o.csv", "Prices,,\na,b,c\n", "like a title"},
		{"o.csv", "a,b\r1,2\r", "CR alone"},
		{"o.xml", "<rss></rss>", "root_element"},
		{"o.xml", "<items><item>", "EOF"},
		{"o.csv.gz", "a,b\n1,2\n3,4\n", "gzip"},
		{"o.xlsx", "anything", "cannot be appended to"},
		{"o.parquet", "anything", "cannot be appended to"},
	} {
		write(t, c.name, c.before)
		feedtest.WantRefusal(t, feedtest.NewJob(`{"a":1}`).Deliver(feed.Options{}, good, skitter.Feed{URI: c.name}), c.why, "-O")
		wantFile(t, c.name, c.before)
	}
}

func TestFieldsThatDifferInCaseKeepAColumnEach(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "old.csv", "Ab\r\n")
	opts, log := logging(feed.Options{})
	err := feedtest.NewJob(`{"ab":1,"Ab":2}`, `{"AB":3}`).Deliver(opts, good, skitter.Feed{URI: "old.csv"}, skitter.Feed{URI: "new.csv"})
	if err != nil || !strings.Contains(log.String(), "fields=[ab]") {
		t.Errorf("%v, and the log says %s", err, log)
	}
	wantFile(t, "old.csv", "Ab,ab\r\n2,1\r\n3,\r\n")
	wantFile(t, "new.csv", "ab,Ab,AB\r\n1,2,\r\n,,3\r\n")
}

func TestOverwritingWaitsForAGoodEnd(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"o.json", "o.xlsx"} {
		f := skitter.Feed{URI: name, Overwrite: true, StoreEmpty: new(false)}
		for _, c := range []struct {
			job     *feedtest.Job
			outcome feed.Outcome
			kept    bool
		}{{feedtest.NewJob(), feed.Outcome{Finished: true}, true}, {feedtest.NewJob(), good, false}, {feedtest.NewJob(`{"a":1}`), feed.Outcome{}, true}} {
			write(t, name, "yesterday")
			if err := c.job.Deliver(feed.Options{}, c.outcome, f); err != nil || strings.Contains(read(t, name), "yesterday") != c.kept {
				t.Errorf("%s after %+v: %v; kept should be %v", name, c.outcome, err, c.kept)
			}
		}
	}
}

func TestALateFieldWidensTheTable(t *testing.T) {
	t.Chdir(t.TempDir())
	job := feedtest.NewJob(`{}`)
	job.Run.Durable = false
	set := job.Open(t, feed.Options{}, skitter.Feed{URI: "o.csv"})
	for _, item := range []string{`{"a":"x\ny"}`, `{"b":2}`, `{"c":3,"a":1}`} {
		job.CatchUp(t, set)
		job.Add("item", item)
	}
	if err := set.Close(t.Context(), good); err != nil {
		t.Fatal(err)
	}
	wantFile(t, "o.csv", "a,b,c\r\n\"\",,\r\n\"x\ny\",,\r\n,2,\r\n1,,3\r\n")
}

// Whichever save of a cursor is the process's last, before it or after, a rerun
// leaves the files that an unbroken run does.
func TestResumingFromEveryCursor(t *testing.T) {
	feeds := []skitter.Feed{
		{URI: "o.csv"}, {URI: "o.json", Overwrite: true}, {URI: "o.xml"}, {URI: "o.parquet"},
		{URI: "%(batch_id)d.jl", BatchItemCount: 2}, {URI: "%(batch_id)d.xlsx", BatchItemCount: 2},
	}
	errDied := errors.New("died")
	run := func(t *testing.T, f skitter.Feed, saves int) (files string, died bool) {
		dir, job := t.TempDir(), feedtest.NewJob()
		f.URI = filepath.Join(dir, f.URI)
		job.OnSetCursor = func() error {
			saves--
			if saves < 0 {
				return errDied
			}
			return nil
		}
		for _, items := range [][]string{{`{"a":1}`}, {`{"b":2}`, `{"a":3}`}} {
			job.Add("item", items...)
			if err := job.Deliver(feed.Options{}, feed.Outcome{}, f); errors.Is(err, errDied) {
				died, job.OnSetCursor = true, nil
			} else if err != nil {
				t.Fatal(err)
			}
		}
		job.OnSetCursor = nil
		job.MustDeliver(t, f)
		return listing(t, dir), died
	}
	for _, f := range feeds {
		t.Run(f.URI, func(t *testing.T) {
			t.Parallel()
			want, _ := run(t, f, 1000)
			for saves, died := 0, true; died; saves++ {
				var got string
				if got, died = run(t, f, saves); got != want {
					t.Fatalf("dying at step %d left %q; want %q", saves, got, want)
				}
			}
		})
	}
}

func TestFilesThatChangedBetweenRuns(t *testing.T) {
	for _, name := range []string{"o.jl", "o.json", "o.csv.gz", "o.xlsx"} {
		t.Run(name, func(t *testing.T) {
			f, job := skitter.Feed{URI: filepath.Join(t.TempDir(), name)}, feedtest.NewJob(`{"a":"first"}`, `{"a":"second"}`)
			job.MustDeliver(t, f)
			whole := read(t, f.URI)
			for _, damaged := range []string{whole[:len(whole)/2], whole[:5] + "?" + whole[6:], ""} {
				write(t, f.URI, damaged)
				feedtest.WantRefusal(t, job.Deliver(feed.Options{}, good, f), "since this run wrote it", "remove it")
				wantFile(t, f.URI, damaged)
			}
			if err := os.Remove(f.URI); err != nil {
				t.Fatal(err)
			}
			job.MustDeliver(t, f)
			wantFile(t, f.URI, whole)
		})
	}
}

func TestAFileWrittenAgainWithoutDroppedItemsIsWarnedOf(t *testing.T) {
	f, job := skitter.Feed{URI: filepath.Join(t.TempDir(), "o.jl")}, feedtest.NewJob(`{"a":1}`, `{"a":2}`)
	job.MustDeliver(t, f)
	job.Run.Dropped = 2
	for _, gone := range []bool{false, true} {
		opts, log := logging(feed.Options{})
		if err := job.Deliver(opts, good, f); err != nil || strings.Contains(log.String(), "JOB_KEEP_ITEMS") != gone {
			t.Errorf("gone is %v: %v, and the log says %s", gone, err, log)
		}
		if err := os.Remove(f.URI); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnotherWritersItemsAreKept(t *testing.T) {
	t.Chdir(t.TempDir())
	f, job := skitter.Feed{URI: "o.json"}, feedtest.NewJob(`{"a":1}`)
	set := job.Open(t, feed.Options{}, f)
	job.CatchUp(t, set)
	feedtest.WantRefusal(t, feedtest.NewJob().Deliver(feed.Options{}, good, f), "another crawl is writing")
	if err := set.Close(t.Context(), feed.Outcome{}); err != nil {
		t.Fatal(err)
	}
	feedtest.NewJob(`{"other":2}`).MustDeliver(t, f)
	job.Add("item", `{"a":3}`)
	job.MustDeliver(t, f)
	job.Again(`{"a":4}`)
	job.MustDeliver(t, f)
	wantFile(t, "o.json", "[\n{\"a\":1},\n{\"other\":2},\n{\"a\":3},\n{\"a\":4}\n]\n")

	f.Fields = []skitter.FeedField{{Name: "b"}}
	feedtest.WantRefusal(t, job.Deliver(feed.Options{}, good, f), "options have changed")
}

func TestAFileThatIsMovedInMidCrawlFailsIt(t *testing.T) {
	t.Chdir(t.TempDir())
	f, job := skitter.Feed{URI: "o.jl"}, feedtest.NewJob(`{"a":1}`)
	set := job.Open(t, feed.Options{}, f, skitter.Feed{URI: "other.jl"})
	job.CatchUp(t, set)
	if err := os.Rename("o.jl", "moved"); err != nil {
		t.Skip("this system does not move an open file:", err)
	}
	job.Add("item", `{"a":2}`)
	feedtest.WantRefusal(t, set.Close(t.Context(), good), "moved or removed")
	wantFile(t, "other.jl", "{\"a\":1}\n{\"a\":2}\n")
	job.MustDeliver(t, f)
	wantFile(t, "o.jl", "{\"a\":1}\n{\"a\":2}\n")
}

func TestCrawlsShareFeeds(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "o.csv", "yesterday")
	var jobs []*feedtest.Job
	for i := range 3 {
		jobs = append(jobs, feedtest.NewJob(fmt.Sprintf(`{"from":"job%d"}`, i)))
	}
	for range 2 { // the second time, as after a crash
		var stdout strings.Builder
		opts := feed.Options{Shared: &feed.Group{Dir: "cursors"}, Stdout: &stdout}
		var crawls sync.WaitGroup
		for _, job := range jobs {
			crawls.Go(func() {
				if err := job.Deliver(opts, good, skitter.Feed{URI: "o.csv", Overwrite: true}, skitter.Feed{URI: "-", Format: "csv"}); err != nil {
					t.Error(err)
				}
			})
		}
		crawls.Wait()
		feedtest.WantRefusal(t, feedtest.NewJob().Deliver(opts, good, skitter.Feed{URI: "o.csv"}), "other options")
		if err := opts.Shared.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, table := range []string{read(t, "o.csv"), stdout.String()} {
			rows := strings.Fields(table)
			slices.Sort(rows[1:])
			if fmt.Sprint(rows) != "[from job0 job1 job2]" {
				t.Errorf("the table is %q", table)
			}
		}
	}
}
