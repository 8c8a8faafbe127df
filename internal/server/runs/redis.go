package runs

import (
	"errors"
	"net/url"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/reply"
)

// parseRedisURL returns nil for no URL.
func parseRedisURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" { // the error would show the password
		return nil, errors.New("REDIS_URL is not a URL; write redis://[USER:PASSWORD@]HOST[:PORT][/DB], with any / ? # @ or % in the password escaped")
	}
	return u, nil
}

// jobAt returns where r's job is kept.
func (m *Manager) jobAt(r records.Run) (string, error) {
	switch {
	case !r.Redis:
		return m.jobDir(r.Job), nil
	case m.redis == nil:
		return "", reply.Conflict("the run's job is kept in Redis; start the server with its REDIS_URL")
	}
	return m.inRedis(r.Job), nil
}

func (m *Manager) inRedis(name string) string {
	u, query := *m.redis, m.redis.Query()
	query.Set("job", name)
	u.RawQuery = query.Encode()
	return u.String()
}

// checkRedis tries the server, and writes nothing. A view cannot tell, as it refuses a
// wrong password as it does a job that is not there.
func (m *Manager) checkRedis() error {
	store, err := job.Open(m.inRedis(NewID()), job.Options{Stats: &skitter.Stats{}, FleetOptions: job.FleetOptions{LeaseTimeout: time.Minute}})
	if err != nil {
		return err
	}
	return store.Close()
}

// steer changes r's job in Redis, for all its workers. A job that is not there needs no change.
func (m *Manager) steer(r records.Run, change func(job.Remote) error) error {
	location, err := m.jobAt(r)
	if err != nil {
		return err
	}
	view, err := job.OpenView(location)
	if isRefusal(err) {
		return m.checkRedis()
	} else if err != nil {
		return err
	}
	defer view.Close()
	if err = change(view.(job.Remote)); isRefusal(err) {
		return reply.Conflict("%v", err)
	}
	return err
}

func (m *Manager) setFleetPaused(r records.Run, paused bool) error {
	return m.steer(r, func(fleet job.Remote) error { return fleet.SetPaused(paused) })
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*job.RefusedError](err)
	return refused
}
