package redis

import (
	"log/slog"
	"time"
)

// A silence is that of another worker, whose time is running out.
type silence struct {
	member
	Left int64 `json:"left"` // milliseconds
}

// A vigil says why a crawl stands still: a dead worker holds its places until its time is up.
type vigil struct {
	over  string
	since time.Time
	told  bool
}

// note gives the other a second, since after an outage all workers seem silent to the first one back.
func (v *vigil) note(s *silence, logger *slog.Logger) {
	switch {
	case s == nil:
		*v = vigil{}
	case s.Name != v.over:
		*v = vigil{over: s.Name, since: time.Now()}
	case !v.told && time.Since(v.since) > time.Second:
		v.told = true
		logger.Warn("a worker is silent; its pages and feeds are taken over when its JOB_LEASE_TIMEOUT is up",
			"host", s.Host, "process", s.PID, "in", (time.Duration(s.Left) * time.Millisecond).Round(time.Second))
	}
}
