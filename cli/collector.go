package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A crawl makes much garbage and keeps little, so Go's default, which lets the heap
// double, collects far too often in a small crawl and wastes memory in a large one.
const (
	leastHeadroom = 32 << 20
	leastPercent  = 40
	// The runtime scales its smallest heap, of this size at 100%, with the percentage.
	smallestHeap = 4 << 20
)

// tuneCollector sets the heap's headroom anew after each collection, unless the
// user has set GOGC.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		retune(struct{}{})
	}
}

func retune(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastPercent, int(100*leastHeadroom/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*byte), retune, struct{}{})
}
