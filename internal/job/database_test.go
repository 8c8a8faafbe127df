package job

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job/frontier"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// begun returns a job whose failure goes to the channel.
func begun(t testing.TB, dir string, keep Retention) (*Local, <-chan error) {
	t.Helper()
	store, err := Open(dir, Options{Spider: "shop", Callbacks: []string{"Parse"}, Keep: keep, Stats: &skitter.Stats{}})
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	failed := make(chan error, 1)
	must(t, store.Begin(Listener{
		Queued: func(...frontier.Ticket) {}, Synced: func() {}, Spent: func() int64 { return math.MaxInt64 }, Failed: func(err error) { failed <- err },
	}))
	return store.(*Local), failed
}

func linkTo(url string) []Link {
	r := &skitter.Request{URL: url, Method: "GET", CallbackName: "Parse", Referer: "http://shop.test/list/1"}
	return []Link{{Request: r, Fingerprint: r.Fingerprint()}}
}

// page ends request id with an item, and queues the next.
func page(j *Local, id int64, item []byte) error {
	if _, err := j.Lease(id); err != nil {
		return err
	}
	return j.Commit(&Commit{
		Request: id, Outcome: &Outcome{Fate: skitter.FateDone, Status: 200},
		Links: linkTo(fmt.Sprint("http://shop.test/product/", id)), Items: []Item{{Type: "product", JSON: item}},
	})
}

func TestAJobIsSyncedAndPrivate(t *testing.T) {
	dir := t.TempDir()
	j, _ := begun(t, dir, Retention{})
	var journal string
	var synchronous int
	must(t, j.db.write.QueryRow(`SELECT * FROM pragma_journal_mode, pragma_synchronous`).Scan(&journal, &synchronous))
	if journal != "wal" || synchronous != 2 {
		t.Errorf("journal_mode is %s and synchronous %d: a commit would not survive a power cut", journal, synchronous)
	}
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	for _, path := range append(files, dir) {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestATemporaryJobLeavesNoFileEvenWhileItSpills(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	j, _ := begun(t, "", Retention{})
	must(t, j.Commit(&Commit{Items: []Item{{JSON: make([]byte, 6<<20)}}}))
	must(t, j.Sync())
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("it left %s", files[0].Name())
	}
}

func TestAFailedWriteLosesOnlyWholePagesThatNoFeedSaw(t *testing.T) {
	for _, table := range []string{"INSERT ON requests", "INSERT ON fates", "INSERT ON items", "UPDATE ON runs"} {
		dir := t.TempDir()
		j, failed := begun(t, dir, Retention{})
		must(t, errors.Join(j.Commit(&Commit{Links: linkTo("http://shop.test/")}), page(j, 1, []byte("{}")), j.Sync()))
		_, err := j.db.write.Exec(`CREATE TEMP TRIGGER fault BEFORE ` + table + ` BEGIN SELECT raise(FAIL, 'the fault'); END`)
		must(t, err)
		must(t, page(j, 2, []byte("{}")))
		for _, err := range []error{<-failed, j.Sync(), page(j, 3, []byte("{}")), j.End(Ending{Status: Finished})} {
			if err == nil || !strings.Contains(err.Error(), "the fault") {
				t.Errorf("%s: got %v", table, err)
			}
		}
		if items, _ := j.Items(0, 10); len(items) != 1 {
			t.Errorf("%s: feeds can read %d items", table, len(items))
		}
		must(t, j.Close())
		j, _ = begun(t, dir, Retention{})
		if got := j.Progress(); got != (Progress{Pending: 1, First: 1, Items: 1, Readable: 1}) || j.Counts()["fate/done"] != 1 {
			t.Errorf("%s: resumed at %+v", table, got)
		}
	}
}

func TestAnEndlessRunStopsGrowing(t *testing.T) {
	j, _ := begun(t, t.TempDir(), Retention{Requests: 100, Items: 100})
	must(t, j.Commit(&Commit{Links: linkTo("http://shop.test/")}))
	const half = 1000
	var sizes []int
	for id := int64(1); id <= 2*half; id++ {
		must(t, page(j, id, make([]byte, 500)))
		if id%100 == 0 {
			must(t, j.Sync())
		}
		if id%half == 0 {
			var size int
			must(t, j.db.write.QueryRow(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&size))
			sizes = append(sizes, size)
		}
	}
	if perPage := (sizes[1] - sizes[0]) / half; perPage > 30 {
		t.Errorf("a page still adds %d bytes, more than its fingerprint needs", perPage)
	}
}

func TestAQueuedRequestDoesNotKeepItsPageInMemory(t *testing.T) {
	j, _ := begun(t, "", Retention{})
	body := make([]byte, 1<<20)
	url, alive := unsafe.String(&body[0], copy(body, "http://shop.test/")), weak.Make(&body[0])
	must(t, errors.Join(j.Commit(&Commit{Links: linkTo(url)}), j.Sync()))
	runtime.GC()
	if alive.Value() != nil {
		t.Error("the body is still in memory")
	}
}
