//go:build unix

package job

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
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
	inBothPlaces(b, func(b *testing.B, newDir func() string) {
		j, _ := begun(b, newDir(), Retention{})
		must(b, j.Commit(&Commit{Links: linkTo("http://shop.test/")}))
		began := cpuTime()
		for id := int64(1); b.Loop(); id++ {
			if err := page(j, id, item); err != nil {
				b.Fatal(err)
			}
			if id%256 == 0 { // as many as a quick crawl groups
				must(b, j.Sync())
				_, err := j.Items(id-256, 256)
				must(b, err)
			}
		}
		must(b, j.Close())
		b.ReportMetric(float64((cpuTime()-began).Microseconds())/float64(b.N), "cpu-µs/page")
	})
}

func BenchmarkNewJob(b *testing.B) {
	inBothPlaces(b, func(b *testing.B, newDir func() string) {
		began := cpuTime()
		for b.Loop() {
			j, _ := begun(b, newDir(), Retention{})
			must(b, j.Close())
		}
		b.ReportMetric(float64((cpuTime()-began).Microseconds())/1000/float64(b.N), "cpu-ms/job")
	})
}
