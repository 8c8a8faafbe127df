package runs

import (
	"net/url"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/app/ops"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/server/records"
)

// parseRedisURL returns nil for no URL.
func parseRedisURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	return job.ParseURL(text)
}

// jobAt returns where r's job is kept.
func (m *Manager) jobAt(r records.Run) (string, error) {
	switch {
	case !r.Redis:
		return m.jobDir(r.Job), nil
	case m.redis == nil:
		return "", errkind.Conflict.Errorf("the run's job is kept in Redis; start the server with its REDIS_URL")
	}
	return m.inRedis(r.Job), nil
}

func (m *Manager) inRedis(name string) string {
	u, query := *m.redis, m.redis.Query()
	query.Set("job", name)
	u.RawQuery = query.Encode()
	return u.String()
}

// checkRedis tests the connection to Redis, and writes nothing. It opens a store, because
// a view gives the same error for a wrong password as for a missing job.
func (m *Manager) checkRedis() error {
	store, err := job.Open(m.inRedis(NewID()), job.Options{Stats: &skitter.Stats{}, FleetOptions: job.FleetOptions{LeaseTimeout: time.Minute}})
	if err != nil {
		return err
	}
	return store.Close()
}

// changeFleet calls change with the location of r's job in Redis. A job that is not
// there needs no change.
func (m *Manager) changeFleet(r records.Run, change func(location string) error) error {
	location, err := m.jobAt(r)
	if err == nil {
		err = change(location)
	}
	if errkind.Of(err) == errkind.NotFound {
		return m.checkRedis()
	}
	return err
}

func (m *Manager) setFleetPaused(r records.Run, paused bool) error {
	return m.changeFleet(r, func(location string) error { return ops.SetPaused(location, paused) })
}
