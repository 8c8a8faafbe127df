//go:build unix

package job

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/frontier"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func begin(b *testing.B, dir string) Store {
	store, err := Open(dir, Options{Spider: "shop", Callbacks: []string{"Parse"}, Stats: &skitter.Stats{}})
	if err == nil {
		err = store.Begin(Listener{Queued: func(...frontier.Ticket) {}, Synced: func() {}, Failed: func(err error) { b.Error(err) }})
	}
	if err != nil {
		b.Fatal(err)
	}
	return store
}

func inBothPlaces(b *testing.B, bench func(b *testing.B, newDir func() string)) {
	b.Run("temporary", func(b *testing.B) { bench(b, func() string { return "" }) })
	b.Run("folder", func(b *testing.B) { bench(b, func() string { return filepath.Join(b.TempDir(), "job") }) })
}

// BenchmarkPage is all that the store does for a page: its request is queued and
// leased, and its item is committed and read by a feed. The writer has a goroutine
// of its own, so the figure that counts is the process's CPU time.
func BenchmarkPage(b *testing.B) {
	item := fmt.Appendf(nil, `{"text":"%0150d"}`, 0)
	link := func(n int64) []Link {
		r := &skitter.Request{URL: fmt.Sprint("http://shop.test/product/", n), Method: "GET", CallbackName: "Parse", Referer: "http://shop.test/list/1"}
		return []Link{{Request: r, Fingerprint: r.Fingerprint()}}
	}
	inBothPlaces(b, func(b *testing.B, newDir func() string) {
		must := func(err error) {
			if err != nil {
				b.Fatal(err)
			}
		}
		store := begin(b, newDir())
		must(store.Commit(&Commit{Links: link(0)}))
		began := cpuTime()
		for id := int64(1); b.Loop(); id++ {
			_, err := store.Lease(id)
			must(err)
			must(store.Commit(&Commit{
				Request: id, Outcome: &Outcome{Fate: skitter.FateDone, Status: 200}, Links: link(id), Items: []Item{{Type: "product", JSON: item}},
			}))
			if id%256 == 0 { // as many as a quick crawl groups
				must(store.Sync())
				_, err := store.Items(id-256, 256)
				must(err)
			}
		}
		must(store.Close())
		b.ReportMetric(float64((cpuTime()-began).Microseconds())/float64(b.N), "cpu-µs/page")
	})
}

func BenchmarkNewJob(b *testing.B) {
	inBothPlaces(b, func(b *testing.B, newDir func() string) {
		began := cpuTime()
		for b.Loop() {
			if err := begin(b, newDir()).Close(); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64((cpuTime()-began).Microseconds())/1000/float64(b.N), "cpu-ms/job")
	})
}
