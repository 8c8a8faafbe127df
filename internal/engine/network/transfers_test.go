package network

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/skitter/skitter/internal/job/frontier"
	"github.com/skitter/skitter/internal/web/download"
)

func TestSilentHostsCannotUseUpTheOpenFiles(t *testing.T) {
	for files, want := range map[int]int{128: 0, 1024: 384, 2048: 896, 1 << 20: 896} {
		if got := silentAllowed(128, files); got != want {
			t.Errorf("with %d files, %d are allowed; want %d", files, got, want)
		}
	}
}

func TestOnlyAStalledBodyGivesUpItsSlot(t *testing.T) {
	for name, c := range map[string]struct {
		bytesPerSecond int
		memoryWait     time.Duration
		wantHeld       int
	}{"stalled": {0, 0, 0}, "trickling": {10, 0, 0}, "slow": {5000, 0, 1}, "waiting for memory": {5000, time.Minute, 1}} {
		synctest.Test(t, func(t *testing.T) {
			n := &Network{Config: Config{Frontier: frontier.New(&frontier.Hosts{}, frontier.Config{Pages: 1, Spare: 1})}, transfers: make(chan struct{}, 1)}
			slot, _ := n.takeSlot(t.Context())
			wire := &download.Request{Grow: func(int) error { time.Sleep(c.memoryWait); return nil }}
			slot.watch(wire)
			_, _ = wire.OnHeaders(200, nil, -1), wire.Grow(1)
			for range 7 {
				_ = wire.OnBytes(make([]byte, c.bytesPerSecond))
				time.Sleep(700 * time.Millisecond)
			}
			held := len(n.transfers)
			slot.release()
			if held != c.wantHeld || len(n.transfers) != 0 || n.Frontier.Capacity() != 1 {
				t.Errorf("%s: %d slots were held, and then %d", name, held, len(n.transfers))
			}
		})
	}
}
