//go:build linux

package feed_test

import (
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
	"github.com/skitter/skitter/internal/test/testenv"
	_ "github.com/skitter/skitter/plugin/mysql"
	_ "github.com/skitter/skitter/plugin/postgres"
)

// madeUp is a log that makes its items as they are read, about 260 bytes each.
type madeUp struct {
	*feedtest.Job
	count int64
}

func (l madeUp) Items(after int64, limit int) (items []feed.Item, _ error) {
	for id := after + 1; id <= l.count && len(items) < limit; id++ {
		noise := uint64(id) * 0x9E3779B97F4A7C15
		items = append(items, feed.Item{ID: id, Type: "item", Key: fmt.Sprintf(`{"sku":"S%08d"}`, id), JSON: fmt.Appendf(nil,
			`{"sku":"S%08d","name":"Green tea, blend %x","price":%d.%02d,"stock":%d,"sold":%t,"day":"2026-03-%02d","tags":["tea","t%d"],`+
				`"url":"https://shop.example/p/%[1]d","text":"Picked in spring and dried in the shade, lot %[9]d"}`,
			id, noise, id%500, id%100, id%1000, id%2 == 0, id%28+1, id%50, noise)})
	}
	return items, nil
}

// BenchmarkMillionItems delivers a durable run's items, and reports this
// process's CPU time and peak resident memory.
func BenchmarkMillionItems(b *testing.B) {
	deliver := func(b *testing.B, opts feed.Options, uri string) {
		debug.FreeOSMemory()
		write(b, "/proc/self/clear_refs", "5") // resets the peak
		began := processorTime(b)
		for b.Loop() {
			log := madeUp{feedtest.NewKeyedJob("sku"), 1_000_000}
			set, err := feed.Open(b.Context(), []skitter.Feed{{URI: uri, Overwrite: true}}, log.Run, log, opts)
			if err == nil {
				err = set.Close(b.Context(), good)
			}
			if err != nil || set.Delivered() != log.count {
				b.Fatalf("delivered %d: %v", set.Delivered(), err)
			}
		}
		var peak float64
		_, status, _ := strings.Cut(read(b, "/proc/self/status"), "VmHWM:")
		if _, err := fmt.Sscan(status, &peak); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(peak/1024, "peak-MiB")
		b.ReportMetric((processorTime(b)-began).Seconds()/float64(b.N), "cpu-s/op")
	}
	for _, format := range []string{"jsonl", "json", "csv", "xml", "jsonl.gz", "jsonl.zst", "xlsx", "parquet"} {
		b.Run(format, func(b *testing.B) { deliver(b, feed.Options{}, filepath.Join(b.TempDir(), "items."+format)) })
	}
	b.Run("s3", func(b *testing.B) {
		p := startS3(b)
		deliver(b, p.opts, p.url+"/items.jsonl")
	})
	for _, query := range []string{"table=items", "table=items&atomic=true"} {
		b.Run("sqlite,"+query, func(b *testing.B) {
			deliver(b, feed.Options{}, "sqlite:"+filepath.Join(b.TempDir(), "shop.db")+"?"+query)
		})
		b.Run("postgres,"+query, func(b *testing.B) { deliver(b, feed.Options{}, testenv.Postgres(b).URL+"?"+query) })
		b.Run("mariadb,"+query, func(b *testing.B) { deliver(b, feed.Options{}, testenv.MariaDB(b).URL+"?"+query) })
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
