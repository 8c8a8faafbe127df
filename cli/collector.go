package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A crawl allocates a lot and keeps little. Go's default, which lets the heap
// double, would collect far too often in a small crawl and waste memory in a large one.
const (
	leastHeadroom = 32 << 20
	leastPercent  = 40
	// The runtime scales its smallest heap, of this size at 100%, with the percentage.
	smallestHeap = 4 << 20
)

// tuneCollector resets the GC percentage after each collection, so that the heap may
// always grow by at least leastHeadroom. It does nothing if the user has set GOGC.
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
