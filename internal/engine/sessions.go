package engine

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/web/cookies"
)

// sessions are the crawl's cookie jars, each loaded from the job on first use.
type sessions struct {
	jars sync.Map // name → *session

	mu      sync.Mutex
	changed map[*session]struct{}
}

// A session is a jar that tells its crawl when it needs saving.
type session struct {
	*cookies.Jar
	name  string
	owner *sessions
	load  sync.Once
}

// Cookies implements [skitter.Crawler].
func (e *Engine) Cookies(name string) skitter.CookieJar {
	value, ok := e.sessions.jars.Load(name)
	if !ok {
		value, _ = e.sessions.jars.LoadOrStore(name, &session{Jar: cookies.New(), name: name, owner: &e.sessions})
	}
	s := value.(*session)
	if e.running.Load() {
		s.load.Do(func() {
			if err := s.restore(e.store); err != nil {
				e.Abort(fmt.Errorf("cookies of session %q: %w", name, err))
			}
		})
	}
	return s
}

func (s *session) restore(store job.Store) error {
	saved, err := store.Cookies(s.name)
	for domain, data := range saved {
		if err == nil {
			err = s.Load(domain, data)
		}
	}
	return err
}

// adoptCookies merges what another worker has saved into a jar that is in use here. Other
// jars get it from the job when they are first used.
func (e *Engine) adoptCookies(c job.Cookies) {
	if _, inUse := e.sessions.jars.Load(c.Session); inUse {
		_ = e.Cookies(c.Session).(*session).Load(c.Domain, c.JSON) // if they cannot be read, the jar stays as it is
	}
}

func (s *session) Store(url string, setCookie []string) {
	if len(setCookie) > 0 {
		s.Jar.Store(url, setCookie)
		s.touch()
	}
}

func (s *session) Set(url string, cookie *http.Cookie) error {
	defer s.touch()
	return s.Jar.Set(url, cookie)
}

func (s *session) Clear() {
	s.Jar.Clear()
	s.touch()
}

func (s *session) touch() {
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	if s.owner.changed == nil {
		s.owner.changed = map[*session]struct{}{}
	}
	s.owner.changed[s] = struct{}{}
}

// changes returns what has changed in any jar since it was last called.
func (all *sessions) changes() []job.Cookies {
	all.mu.Lock()
	changed := all.changed
	all.changed = nil
	all.mu.Unlock()
	var changes []job.Cookies
	for s := range changed {
		for domain, data := range s.Changes() {
			changes = append(changes, job.Cookies{Session: s.name, Domain: domain, JSON: data})
		}
	}
	return changes
}
