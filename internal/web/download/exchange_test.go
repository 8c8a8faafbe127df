package download

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitingForMemoryStopsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := Request{URL: "data:,ok", Timeout: time.Minute, Grow: func(int) error { time.Sleep(time.Hour); return nil }}
		x := exchange{Request: &r}
		x.begin(t.Context())
		defer x.end()
		for range 2 {
			time.Sleep(20 * time.Second)
			if err := x.grow(1); err != nil {
				t.Fatal(err)
			}
		}
		<-x.ctx.Done()
		if took := time.Since(x.start); took != 2*time.Hour+time.Minute {
			t.Errorf("timed out after %v", took)
		}
	})
}
