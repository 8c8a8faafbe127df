package proxylist

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRestsDoubleAndEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(time.Minute, 3*time.Minute)
		for _, entry := range []string{"bad.test:1", "good.test:1"} {
			if err := l.Add(entry); err != nil {
				t.Fatal(err)
			}
		}
		bad, good := l.proxies[0], l.proxies[1]
		for _, want := range []time.Duration{time.Minute, 2 * time.Minute, 3 * time.Minute} {
			if l.Pick("", false) != bad {
				t.Fatal("a rested proxy did not get its turn")
			}
			if rest, again := l.Failed(bad), l.Failed(bad); rest != want || again != 0 {
				t.Fatalf("rests of %v and %v, want %v and none", rest, again, want)
			}
			time.Sleep(want - time.Second)
			if first, second := l.Pick("", false), l.Pick("", false); first != good || second != good {
				t.Fatal("a resting proxy was used")
			}
			time.Sleep(time.Second)
		}
		l.Failed(bad)
		l.Failed(good)
		if l.AnyReady() || l.Pick("", true) != good {
			t.Error("with all resting, the one that has failed least should serve")
		}
		if l.Worked(bad); l.Failed(bad) != time.Minute {
			t.Error("a success did not clear the failures")
		}
	})
}
