//go:build linux

package main

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/app/demo"
	"github.com/skitter/skitter/internal/test/testenv"
)

// tableCrawl returns a command that crawls a shop once for each row, and its feed.
func tableCrawl(t testing.TB, rows, products int) (command func() *exec.Cmd, feed string) {
	shop := httptest.NewServer(demo.Handler(products))
	t.Cleanup(shop.Close)
	dir, table := t.TempDir(), "source,base\n"
	for i := range rows {
		table += fmt.Sprintf("shop %d,%s\n", i+1, shop.URL)
	}
	if err := os.WriteFile(filepath.Join(dir, "rows.csv"), []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	binary, rules := testenv.Binary(t), filepath.Join(testenv.Root(), "internal", "app", "demo", "shop.yaml")
	return func() *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), binary, "runspider", rules, "--table", "rows.csv", "-O", "items.jsonl", "-s", "JOBDIR=job", "--again")
		cmd.Dir = dir
		return cmd
	}, filepath.Join(dir, "items.jsonl")
}

// finishTable runs cmd, and checks that the feed and the summary have all, once.
func finishTable(t testing.TB, cmd *exec.Cmd, feed string, rows, products int) {
	t.Helper()
	summary, err := cmd.CombinedOutput()
	if n := bytes.Count(summary, fmt.Appendf(nil, "): %d items from", products)); err != nil || n != rows {
		t.Fatalf("%v; %d rows are whole:\n%s", err, n, summary)
	}
	data, _ := os.ReadFile(feed)
	items := slices.Sorted(strings.Lines(string(data)))
	if all, distinct := len(items), len(slices.Compact(items)); all != rows*products || distinct != all {
		t.Fatalf("%d items, of which %d are distinct; want %d", all, distinct, rows*products)
	}
}

func TestAKilledTableResumes(t *testing.T) {
	const rows, products = 10, 30
	command, feed := tableCrawl(t, rows, products)
	killed := command()
	killed.Args = append(killed.Args, "-s", "DOWNLOAD_DELAY=0.01")
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if info, err := os.Stat(feed); err == nil && info.Size() > 0 {
			break
		}
	}
	_ = killed.Process.Kill() // Wait tells whether it came in time
	if killed.Wait() == nil {
		t.Fatal("the crawl finished before it was killed")
	}
	finishTable(t, command(), feed, rows, products)
}

// BenchmarkTable runs 500 rows of 100 items in one process, which must stay under 300 MB.
func BenchmarkTable(b *testing.B) {
	const rows, products, mostMB = 500, 100, 300
	command, feed := tableCrawl(b, rows, products)
	for b.Loop() {
		cmd := command()
		finishTable(b, cmd, feed, rows, products)
		peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
		b.ReportMetric(peak, "peak-MB")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
		if peak > mostMB {
			b.Errorf("the peak is %.0f MB, over %d", peak, mostMB)
		}
	}
}
