//go:build unix

package killtest_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/killtest"
)

func TestASignalFinishesThePagesInFlight(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			c, p, release := startHeld(t)
			p.Signal(signal)
			time.Sleep(300 * time.Millisecond) // if it is too short, the crawl only gets further
			release()
			if p.Wait() != 0 {
				p.Expect(status, "stopped", "run the same command to resume")
			}
			if len(killtest.Read(t, c.Path("out.json"))) == 0 {
				t.Error("the pages in flight gave no item")
			}
			c.Start(stored...).Expect(0, "finished")
			c.Site.Check(t, killtest.Read(t, c.Path("out.json")))
			for n := 1; n <= 4; n++ {
				if times := c.Site.Asked(fmt.Sprint("/p/", n)); times != 1 {
					t.Errorf("product %d was fetched %d times", n, times)
				}
			}
		})
	}
}

func TestASecondSignalLeavesAtOnce(t *testing.T) {
	c, p, release := startHeld(t)
	ended := make(chan struct{})
	defer close(ended)
	go func() {
		// Signals that are sent too close together arrive as one.
		for {
			p.Signal(syscall.SIGINT)
			select {
			case <-ended:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	p.Expect(130)
	release()
	c.Start(stored...).Expect(0, "finished")
	c.Site.Check(t, killtest.Read(t, c.Path("out.json")))
}
