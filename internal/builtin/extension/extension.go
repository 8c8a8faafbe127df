// Package extension holds the built-in extensions, which keep and log stats and watch
// memory, and the registry for those of plug-ins. They use the same interfaces as a user's
// own, and change no request or item. The registry is written only during package
// initialization.
package extension

import (
	"context"
	"sync"
	"time"

	"github.com/skitter/skitter"
)

var plugged []skitter.Component

// Register adds a plug-in's extension to every crawl. It is for the plug-in's init.
func Register(c skitter.Component) { plugged = append(plugged, c) }

// All returns the built-in extensions, and those of the plug-ins.
func All() []skitter.Component {
	return append([]skitter.Component{
		skitter.NewExtension("corestats", 0, newCoreStats, statsDumpSetting),
		skitter.NewExtension("logstats", 10, newLogStats, intervalSetting),
		skitter.NewExtension("memusage", 20, newMemoryUsage, memorySettings...),
		skitter.NewExtension("periodiclog", 30, newPeriodicLog, periodicSettings...),
	}, plugged...)
}

// A periodic is a component that calls begin as the crawl opens, and then tick at
// each interval until it closes.
type periodic struct {
	interval time.Duration // 0 never ticks
	begin    func()
	tick     func()

	stop    context.CancelFunc
	running sync.WaitGroup
}

func (p *periodic) Open(ctx context.Context) error {
	p.begin()
	ctx, p.stop = context.WithCancel(ctx)
	p.running.Go(func() {
		for ticks := time.Tick(p.interval); ; {
			select {
			case <-ticks:
				p.tick()
			case <-ctx.Done():
				return
			}
		}
	})
	return nil
}

func (p *periodic) Close(context.Context) error {
	p.stop()
	p.running.Wait()
	return nil
}

// number returns a stat's value if it is one.
func number(value any) (float64, bool) {
	switch n := value.(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}
