package redis

import (
	"log/slog"
	"time"
)

// A silence describes another worker that has stopped answering.
type silence struct {
	member
	Left int64 `json:"left"` // milliseconds
}

// A silenceLog explains why a crawl stands still: a dead worker keeps its leases until
// they time out.
type silenceLog struct {
	over  string
	since time.Time
	told  bool
}

// note waits a second before it logs, since after an outage all workers seem silent to the
// first one back.
func (v *silenceLog) note(s *silence, logger *slog.Logger) {
	switch {
	case s == nil:
		*v = silenceLog{}
	case s.Name != v.over:
		*v = silenceLog{over: s.Name, since: time.Now()}
	case !v.told && time.Since(v.since) > time.Second:
		v.told = true
		logger.Warn("a worker is silent; its pages and feeds are taken over when its JOB_LEASE_TIMEOUT is up",
			"host", s.Host, "process", s.PID, "in", (time.Duration(s.Left) * time.Millisecond).Round(time.Second))
	}
}
