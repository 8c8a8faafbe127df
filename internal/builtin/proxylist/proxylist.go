// Package proxylist takes proxies in turn, and rests those that fail.
package proxylist

import (
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skitter/skitter/internal/web/download"
)

// maxFileSize holds some hundred thousand proxies.
const maxFileSize = 16 << 20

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

	mu     sync.Mutex
	turn   int
	proven *Proxy // the last that worked, unless it has failed since
}

// New returns an empty list, whose rests double from first up to longest.
func New(first, longest time.Duration) *List { return &List{firstRest: first, longestRest: longest} }

// sellersForm is host:port:user:password, as proxies are often sold.
var sellersForm = regexp.MustCompile(`^(\w+://)?([\w.-]+:\d+):([^:@]+):(.+)$`)

// Add takes a proxy's URL, host:port or host:port:user:password.
func (l *List) Add(entry string) error {
	entry = strings.TrimSpace(entry)
	if parts := sellersForm.FindStringSubmatch(entry); parts != nil {
		entry = parts[1] + url.UserPassword(parts[3], parts[4]).String() + "@" + parts[2]
	}
	name, err := download.CheckProxy(entry)
	if err != nil {
		return err
	}
	// Any word would pass for a host, a title above the list too.
	if !strings.Contains(entry, ":") {
		return errors.New("the proxy needs a scheme or a port, as in http://host:3128")
	}
	l.proxies = append(l.proxies, &Proxy{URL: entry, Name: name})
	return nil
}

// AddFile adds a proxy for each line that is not empty or a # comment.
func (l *List) AddFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	switch {
	case err != nil:
		return err
	case len(data) > maxFileSize:
		return fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	case bytes.IndexByte(data, 0) >= 0:
		return fmt.Errorf("%s is not UTF-8 text; save it as that", path)
	}
	text := strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(string(data))
	before := len(l.proxies)
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := l.Add(line); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	if len(l.proxies) == before {
		return fmt.Errorf("%s lists no proxy", path)
	}
	return nil
}

// Pick returns the next proxy that is not resting. A named session keeps to one
// proxy while that works, and a retry prefers one that is known to. If all rest,
// the fault may be a site's, so the one that has failed least is used.
func (l *List) Pick(session string, retry bool) *Proxy {
	l.mu.Lock()
	defer l.mu.Unlock()
	start := l.turn
	if session != "" {
		hash := fnv.New32a()
		hash.Write([]byte(session))
		start = int(hash.Sum32() % uint32(len(l.proxies)))
	} else if retry && l.proven != nil {
		return l.proven
	}
	now, best := time.Now(), start
	for i := range l.proxies {
		at := (start + i) % len(l.proxies)
		if !now.Before(l.proxies[at].restUntil) {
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

// AnyReady reports whether some proxy is not resting.
func (l *List) AnyReady() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	return slices.ContainsFunc(l.proxies, func(p *Proxy) bool { return !now.Before(p.restUntil) })
}

// Worked ends p's rest and forgets its failures.
func (l *List) Worked(p *Proxy) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p.failures, p.restUntil, l.proven = 0, time.Time{}, p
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
