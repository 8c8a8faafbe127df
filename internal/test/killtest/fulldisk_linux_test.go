package killtest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skitter/skitter/internal/test/killtest"
)

// withOwnMounts reports whether the test may mount. If not, it has just been run
// in a child process that may.
func withOwnMounts(t *testing.T) bool {
	const marker = "TEST_OWN_MOUNTS"
	if os.Getenv(marker) != "" {
		return true
	}
	unshare := []string{"--map-root-user", "--mount"}
	if err := exec.Command("unshare", append(unshare, "mount", "-t", "tmpfs", "tmpfs", t.TempDir())...).Run(); err != nil {
		t.Skipf("skipped: needs a mount namespace: %v", err)
	}
	child := exec.Command("unshare", append(unshare, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")...)
	child.Env = append(os.Environ(), marker+"=1")
	output, err := child.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Error(err)
	}
	return false
}

// The disk grows a little after each failure, so that it fills at many points.
func TestAFullDiskStopsTheCrawlUntilThereIsRoom(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	for _, place := range []struct{ job, feeds string }{{"small", "small"}, {"small", "."}, {".", "small"}} {
		c := killtest.New(t, killtest.NewSite(t, 300, 0), 1)
		small := c.Path("small")
		mount := func(flags uintptr, kilobytes int) {
			if err := syscall.Mount("tmpfs", small, "tmpfs", flags, fmt.Sprintf("size=%dk", kilobytes)); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.Mkdir(small, 0o700); err != nil {
			t.Fatal(err)
		}
		mount(0, 4)
		t.Cleanup(func() { _ = syscall.Unmount(small, 0) })
		args := []string{"-s", "JOBDIR=" + place.job + "/job", "-O", place.feeds + "/out.json", "-o", place.feeds + "/out.csv.gz"}
		failures := 0
		for size := 4; ; size += 4 + size/4 {
			mount(syscall.MS_REMOUNT, size)
			p := c.Start(args...)
			if p.Wait() == 0 {
				break
			}
			said := p.Expect(3).Stderr()
			failures++
			if size > 8<<10 || !strings.Contains(said, "no space left") && !strings.Contains(said, "make room") {
				t.Fatalf("with %d kB:\n%s", size, said)
			}
		}
		t.Logf("%+v: %d failures", place, failures)
		if failures == 0 {
			t.Error("the disk never filled")
		}
		for _, name := range []string{"out.json", "out.csv.gz"} {
			c.Site.Check(t, killtest.Read(t, c.Path(filepath.Join(place.feeds, name))))
		}
	}
}
