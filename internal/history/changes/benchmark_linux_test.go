package changes

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

const million = 1_000_000

// A madeUp job has two runs, which it makes as they are read. Its first requests are
// lists, and in the second run one item in 100 has a new price and one a new key.
type madeUp struct {
	job.View
	lists, pages int64 // the items are on the pages, or if there are none on the lists
}

func (madeUp) Runs() ([]job.RunRecord, error) {
	runs := make([]job.RunRecord, 2)
	runs[0].Number, runs[0].Status, runs[1].Number = 1, job.Finished, 2
	return runs, nil
}

func (m madeUp) Requests(_ int, after int64, limit int) (records []job.RequestRecord, _ error) {
	for id := after + 1; id <= m.lists+m.pages && len(records) < limit; id++ {
		r := job.RequestRecord{ID: id, URL: fmt.Sprint("https://shop.example/list/", id), Callback: "List", Parent: id - 1, Fate: skitter.FateDone}
		if id > m.lists {
			r.URL, r.Callback, r.Parent, r.Items = fmt.Sprint("https://shop.example/p/", id), "Product", id%m.lists+1, 1
		} else if m.pages == 0 {
			r.Items = int(million / m.lists)
		}
		records = append(records, r)
	}
	return records, nil
}

func (m madeUp) Items(run int, after int64, limit int) (items []feed.Item, _ error) {
	for id := after + 1; id <= million && len(items) < limit; id++ {
		sku, price, request := id, id%500, m.lists+id
		if m.pages == 0 {
			request = id%m.lists + 1
		}
		if run == 2 && id%100 == 0 {
			price++
		} else if run == 2 && id%100 == 1 {
			sku += million
		}
		key := fmt.Sprintf(`{"sku":"S%08d"}`, sku)
		items = append(items, feed.Item{ID: id, Key: key, Request: request, JSON: fmt.Appendf(nil, `%s,"price":%d,"text":"%0220d"}`, key[:len(key)-1], price, id)})
	}
	return items, nil
}

// A folder keeps blobs out of memory, as a job does.
type folder string

func (f folder) Cursor(name string) ([]byte, error) {
	value, err := os.ReadFile(filepath.Join(string(f), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return value, err
}

func (f folder) SetCursor(name string, value []byte) error {
	return os.WriteFile(filepath.Join(string(f), name), value, 0o600)
}

// BenchmarkMillionItems takes a run into the ledger and compares the next with it, as
// each night does. It reports this process's CPU time and peak resident memory.
func BenchmarkMillionItems(b *testing.B) {
	measure := func(view madeUp) func(*testing.B) {
		return func(b *testing.B) {
			debug.FreeOSMemory()
			if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600); err != nil { // resets the peak
				b.Fatal(err)
			}
			began := processorTime()
			for b.Loop() {
				got, err := Comparison{View: view, Blobs: folder(b.TempDir()), Run: 2, Complete: true, Key: []string{"sku"},
					Doubts: func(int) (Doubts, error) { return Doubts{}, nil }}.Write(io.Discard)
				if err != nil || got != (Counts{New: 10_000, Changed: 10_000, Gone: 10_000, Unchanged: 980_000}) {
					b.Fatalf("%+v, %v", got, err)
				}
			}
			var peak float64
			status, _ := os.ReadFile("/proc/self/status")
			_, line, _ := strings.Cut(string(status), "VmHWM:")
			if _, err := fmt.Sscan(line, &peak); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(peak/1024, "peak-MiB")
			b.ReportMetric((processorTime()-began).Seconds()/float64(b.N), "cpu-s/op")
		}
	}
	b.Run("in lists", measure(madeUp{lists: million / 20}))
	b.Run("on pages", measure(madeUp{lists: million / 20, pages: million}))
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
