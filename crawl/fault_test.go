package crawl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk/faulty"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/test/killtest"
)

// An aftermath is what follows a failed operation.
type aftermath int

const (
	goesOn     aftermath = iota // later operations work, and the power lasts until the process ends
	diesAtOnce                  // every later one fails, but the system keeps what was written
	losesPower                  // every later one fails, and all that was not synced is lost
	losesData                   // the same, but for the files' names
	aftermaths
)

// Each write, sync and commit fails in turn. TEST_ALL_FAULTS gives each one every
// aftermath rather than one.
func TestAFailureAtAnyWriteLosesAndRepeatsNothing(t *testing.T) {
	_, exhaustive := os.LookupEnv("TEST_ALL_FAULTS")
	for i, test := range []struct {
		part  string // whose operations fail
		feeds []skitter.Feed
	}{
		{"job", []skitter.Feed{{URI: "out.json", Overwrite: true}, {URI: "out.csv.gz"}}},
		{"feed", []skitter.Feed{{URI: "new/folder/out.jsonl"}}},
		{"feed", []skitter.Feed{{URI: "out.json", Overwrite: true}}},
		{"feed", []skitter.Feed{{URI: "out.csv"}}},
		{"feed", []skitter.Feed{{URI: "earlier.json"}}},
		{"feed", []skitter.Feed{{URI: "earlier.csv"}}},
		{"feed", []skitter.Feed{{URI: "earlier-%(batch_id)d.json", Overwrite: true, BatchItemCount: 5}}},
		{"feed", []skitter.Feed{{URI: "out.xml.zst", Overwrite: true}}},
		{"feed", []skitter.Feed{{URI: "out-%(batch_id)d.json.gz", Overwrite: true, BatchItemCount: 5}}},
	} {
		t.Run(fmt.Sprint(test.part, i), func(t *testing.T) {
			t.Parallel()
			trials := 0
			for at, reached := 1, true; reached && !t.Failed(); at++ {
				for after := range aftermaths {
					if exhaustive || int(after) == (at+i)%int(aftermaths) {
						trial := &trial{t: t, dir: t.TempDir(), feeds: test.feeds, part: test.part, left: at, after: after}
						reached = trial.run()
						trials++
					}
				}
			}
			t.Logf("%d trials", trials)
			if trials < 10 {
				t.Error("too few operations were reached")
			}
		})
	}
}

// A trial is one crawl, in which one operation fails.
type trial struct {
	t     *testing.T
	dir   string
	feeds []skitter.Feed
	part  string
	after aftermath

	mu     sync.Mutex
	left   int    // operations until the one that fails
	failed string // that operation
	dead   bool
}

// run crawls in two stretches, so that resuming is among what fails, and reports
// whether the crawl came as far as the fault.
func (tr *trial) run() bool {
	site := killtest.NewSite(tr.t, 8, 0)
	fs := faulty.New(func(operation string) error { return tr.before("feed", operation) })
	opts := []Option{Set("JOBDIR", tr.path("job")), Set("RETRY_BACKOFF_BASE", 0), Set("ROBOTSTXT_OBEY", false), Set("FEED_RETRY_TIMES", 0)}
	for _, f := range tr.feeds {
		if content := earlierContent(f); content != "" {
			tr.must(os.WriteFile(tr.path(firstFile(f)), []byte(content), 0o600))
		}
		f.URI = tr.path(f.URI)
		opts = append(opts, Feed(f))
	}
	crawl := func(more ...Option) error {
		_, err := Run(tr.t.Context(), &members{site.URL}, slices.Concat(opts, more)...)
		return err
	}
	failing := func(o *options) {
		o.fs, o.openJob = fs, func(dir string, options job.Options) (job.Store, error) {
			store, err := job.Open(dir, options)
			return faultyStore{store, tr}, err
		}
	}
	err := crawl(failing, Set("CLOSESPIDER_ITEMCOUNT", 3))
	if err == nil {
		err = crawl(failing)
	}
	defer func() {
		if tr.t.Failed() {
			tr.t.Logf("%q failed, with aftermath %d: %v", tr.failed, tr.after, err)
		}
	}()
	if err != nil && (!errors.Is(err, ErrSystem) || !errors.Is(err, syscall.EIO)) {
		tr.t.Errorf("not a system error that names its cause: %v", err)
	}
	if tr.after != diesAtOnce {
		tr.must(fs.CutPower(tr.after == losesData))
	}
	if tr.dead {
		tr.must(errors.Join(os.RemoveAll(tr.path("job")), os.Rename(tr.path("job at the fault"), tr.path("job"))))
	}
	for _, f := range tr.feeds {
		if earlier := earlierContent(f); earlier != "" {
			if now, _ := os.ReadFile(tr.path(firstFile(f))); string(now) != earlier && len(killtest.Read(tr.t, tr.path(firstFile(f)))) < 3 {
				tr.t.Errorf("%s has neither its earlier content nor all that was published: %q", f.URI, now)
			}
		}
	}
	// A crawl that reported success needs no other.
	if err != nil {
		tr.must(crawl())
	}
	for _, f := range tr.feeds {
		paths := []string{tr.path(f.URI)}
		if f.BatchItemCount > 0 {
			paths, _ = filepath.Glob(tr.path("[oe]*-*"))
		}
		var got []killtest.Product
		for _, path := range paths {
			got = append(got, killtest.Read(tr.t, path)...)
		}
		site.Check(tr.t, got)
	}
	return tr.failed != ""
}

// earlierContent returns what an earlier run is to have left in the feed's first file.
func earlierContent(f skitter.Feed) string {
	switch {
	case f.URI == "earlier.json":
		return "[\n]\n"
	case f.URI == "earlier.csv":
		return "sku\r\n"
	case f.Overwrite && !strings.HasPrefix(f.URI, "out-"):
		return "yesterday's"
	}
	return ""
}

func firstFile(f skitter.Feed) string { return strings.Replace(f.URI, "%(batch_id)d", "1", 1) }

func (tr *trial) before(part, operation string) error {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.count(part, operation)
}

func (tr *trial) count(part, operation string) error {
	if tr.dead {
		return syscall.EIO
	}
	if part != tr.part {
		return nil
	}
	tr.left--
	if tr.left != 0 {
		return nil
	}
	if tr.failed, tr.dead = operation, tr.after != goesOn; tr.dead {
		// The copy lacks the commits that are not written yet.
		if err := os.CopyFS(tr.path("job at the fault"), os.DirFS(tr.path("job"))); err != nil {
			tr.t.Error(err)
		}
	}
	return syscall.EIO
}

// around lets a write of the job fail before it is made, and after.
func (tr *trial) around(part, operation string, write func() error) error {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if err := tr.count(part, operation); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return tr.count(part, "the answer to "+operation)
}

func (tr *trial) path(name string) string { return filepath.Join(tr.dir, name) }

func (tr *trial) must(err error) {
	tr.t.Helper()
	if err != nil {
		tr.t.Fatal(err)
	}
}

type faultyStore struct {
	job.Store
	trial *trial
}

func (s faultyStore) Begin(l job.Listener) error {
	return s.trial.around("job", "begin", func() error { return s.Store.Begin(l) })
}

func (s faultyStore) Commit(c *job.Commit) error {
	return s.trial.around("job", "commit", func() error { return s.Store.Commit(c) })
}

func (s faultyStore) Sync() error { return s.trial.around("job", "sync", s.Store.Sync) }

func (s faultyStore) End(e job.Ending) error {
	return s.trial.around("job", "end", func() error { return s.Store.End(e) })
}

func (s faultyStore) SetCursor(feed string, cursor []byte) error {
	return s.trial.around("feed", "cursor", func() error { return s.Store.SetCursor(feed, cursor) })
}

// members crawls a [killtest.Site].
type members struct{ base string }

func (*members) Name() string                   { return "shop" }
func (m *members) Start(c *skitter.Start) error { return c.Visit(m.base+"/login", m.List) }

func (m *members) List(p *skitter.Page) error {
	p.Follow(p.CSS("a.product"), m.Product)
	return nil
}

func (*members) Product(p *skitter.Page) error {
	var product killtest.Product
	err := p.Scan(&product)
	p.Emit(product)
	return err
}
