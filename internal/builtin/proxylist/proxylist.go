// Package proxylist reads lists of proxies, takes them in turn, and rests those that
// fail. It makes no connection itself, and no error of it holds a password.
//
// Some failures, such as a timeout or a 503 to CONNECT, may be the proxy's or the
// site's. They rest a proxy only once another proxy has reached that site, so a dead
// site rests none.
package proxylist

import (
	"hash/fnv"
	"maps"
	"slices"
	"sync"
	"time"
)

// maxSuspectSites bounds the sites that are remembered as unreached.
const maxSuspectSites = 10_000

// maxBlocked bounds the pairs of a proxy and a site that has blocked it.
const maxBlocked = 100_000

// A Proxy is one member of a List.
type Proxy struct {
	URL  string
	Name string // without credentials

	// The list's lock guards these.
	failures  int // in a row
	restUntil time.Time
}

// A List is filled first, and then safe for concurrent use.
type List struct {
	firstRest, longestRest time.Duration
	proxies                []*Proxy

	mu       sync.Mutex
	turn     int
	proven   *Proxy                     // the last that worked, unless it has failed since
	suspects map[string]map[*Proxy]bool // by site, those that failed to reach it since any last did
	blocked  map[blockedAt]time.Time    // when each rest from one site ends
}

type blockedAt struct {
	proxy *Proxy
	site  string
}

// New returns an empty list, whose rests double from first up to longest.
func New(first, longest time.Duration) *List { return &List{firstRest: first, longestRest: longest} }

// Pick returns the next proxy that is not resting and has not just failed to reach
// site. A named session keeps to one proxy while that works, and a retry prefers
// one that is known to work. If none is ready, the one that has failed least is used.
func (l *List) Pick(site, session string, retry bool) *Proxy {
	l.mu.Lock()
	defer l.mu.Unlock()
	start := l.turn
	if session != "" {
		hash := fnv.New32a()
		hash.Write([]byte(session))
		start = int(hash.Sum32() % uint32(len(l.proxies)))
	} else if retry && l.proven != nil && l.isReady(l.proven, site, time.Now()) {
		return l.proven
	}
	now, best := time.Now(), start
	for i := range l.proxies {
		at := (start + i) % len(l.proxies)
		if l.isReady(l.proxies[at], site, now) {
			best = at
			break
		}
		if l.proxies[at].failures < l.proxies[best].failures {
			best = at
		}
	}
	if session == "" {
		l.turn = (best + 1) % len(l.proxies)
	}
	return l.proxies[best]
}

func (l *List) isReady(p *Proxy, site string, now time.Time) bool {
	return !now.Before(p.restUntil) && !l.suspects[site][p] && !now.Before(l.blocked[blockedAt{p, site}])
}

// IsReady reports whether p is neither resting nor has just failed to reach site.
func (l *List) IsReady(p *Proxy, site string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.isReady(p, site, time.Now())
}

// Find returns the member with this URL, or nil.
func (l *List) Find(url string) *Proxy {
	if i := slices.IndexFunc(l.proxies, func(p *Proxy) bool { return p.URL == url }); i >= 0 {
		return l.proxies[i]
	}
	return nil
}

// Blocked gives the proxy with this URL the longest rest, from site alone. It reports false
// if that rest had begun already, or there is no such proxy.
func (l *List) Blocked(url, site string) bool {
	at := blockedAt{l.Find(url), site}
	l.mu.Lock()
	defer l.mu.Unlock()
	if at.proxy == nil || time.Now().Before(l.blocked[at]) {
		return false
	}
	if l.blocked == nil || len(l.blocked) >= maxBlocked {
		l.blocked = map[blockedAt]time.Time{}
	}
	l.blocked[at] = time.Now().Add(l.longestRest)
	return true
}

// AnyReady reports whether some proxy is neither resting nor has just failed to reach site.
func (l *List) AnyReady(site string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	return slices.ContainsFunc(l.proxies, func(p *Proxy) bool { return l.isReady(p, site, now) })
}

// Unreached records that p did not reach site, which may be the fault of either.
func (l *List) Unreached(p *Proxy, site string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.suspects == nil || len(l.suspects) >= maxSuspectSites {
		l.suspects = map[string]map[*Proxy]bool{}
	}
	if l.suspects[site] == nil {
		l.suspects[site] = map[*Proxy]bool{}
	}
	l.suspects[site][p] = true
}

// Worked ends p's rest and forgets its failures. It returns the proxies that failed
// to reach site, now shown to be at fault. If p was one of them, the site was down
// for a while, and none is returned.
func (l *List) Worked(p *Proxy, site string) (atFault []*Proxy) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p.failures, p.restUntil, l.proven = 0, time.Time{}, p
	suspects := l.suspects[site]
	delete(l.suspects, site)
	if suspects[p] {
		return nil
	}
	return slices.Collect(maps.Keys(suspects))
}

// Failed rests p and returns for how long, or 0 if it was resting already.
func (l *List) Failed(p *Proxy) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.proven == p {
		l.proven = nil
	}
	if time.Now().Before(p.restUntil) {
		return 0
	}
	rest := l.firstRest
	for i := 0; i < p.failures && 0 < rest && rest < l.longestRest; i++ {
		rest *= 2
	}
	rest = min(rest, l.longestRest)
	p.failures++
	p.restUntil = time.Now().Add(rest)
	return rest
}
