package redis_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"
)

// A site's front page links to so many others. It notes how it is pressed.
type site struct {
	url     string
	pages   int
	latency time.Duration
	robots  string
	crowd   int // leaves wait until it has had so many requests at once
	// special may answer for a page. It is called under mu.
	special func(w http.ResponseWriter, r *http.Request) bool

	gate         sync.RWMutex // no request is answered while it is locked
	opened       time.Time    // when the gate last was, for workers that start together
	mu           sync.Mutex
	active, most int
	starts       []time.Time // but for those of robots.txt
}

func (s *site) start(t testing.TB) *site {
	s.url = serve(t, s)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.active++
	if s.most = max(s.most, s.active); r.URL.Path != "/robots.txt" {
		s.starts = append(s.starts, time.Now())
	}
	s.mu.Unlock()
	s.gate.RLock()
	defer s.gate.RUnlock()
	time.Sleep(s.latency)
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.most < s.crowd && r.URL.Path != "/" && r.URL.Path != "/robots.txt" && r.Context().Err() == nil {
		s.mu.Unlock()
		time.Sleep(5 * time.Millisecond)
		s.mu.Lock()
	}
	s.active--
	switch {
	case r.URL.Path == "/robots.txt":
		fmt.Fprint(w, s.robots)
	case s.special != nil && s.special(w, r):
	case r.URL.Path == "/":
		var links []string
		for n := range s.pages {
			links = append(links, fmt.Sprint("/", n))
		}
		writePage(w, r, "front", links...)
	default:
		writePage(w, r, "leaf")
	}
}

// locked is for changing the site, and for reading what it has noted.
func (s *site) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *site) times() (starts []time.Time) {
	s.locked(func() { starts = s.starts })
	return starts
}

func (s *site) asked() int { return len(s.times()) }
