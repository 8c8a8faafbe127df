package media

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter"
)

// A fileRef is a file's URL, and the path and the request that the spider chose for it, if any.
type fileRef struct {
	url, path string
	request   *skitter.Request
}

// remembered is the least number of results that a memo holds. For older ones, the
// store itself knows that they are up to date.
const remembered = 20_000

// heldFor is how long a result is reused. A crawl that is kept alive must try a failed file
// again, and notice that a stored one has expired.
const heldFor = 10 * time.Minute

var errPathTaken = errors.New("its path is that of another URL")

// A memo keeps a file from being downloaded twice, whether at the same time or later.
type memo[T any] struct {
	mu           sync.Mutex
	newer, older map[digest]*outcome[T]
}

// A digest is kept in place of a string, which may be large or be a slice of a page's body.
type digest [sha256.Size]byte

type outcome[T any] struct {
	url   digest
	once  sync.Once
	value T
	err   error
	ended atomic.Pointer[time.Time]
}

func (m *memo[T]) once(w fileRef, act func() (T, error)) (value T, err error) {
	url := digest(sha256.Sum256([]byte(w.url)))
	key := url
	if w.path != "" {
		key = sha256.Sum256([]byte("/" + strings.ToLower(w.path))) // some file systems ignore case
	}
	o := m.entry(key, url)
	if o.url != url {
		return value, errPathTaken
	}
	o.once.Do(func() {
		o.value, o.err = act()
		o.ended.Store(new(time.Now()))
	})
	return o.value, o.err
}

func (m *memo[T]) entry(key, url digest) *outcome[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	o := cmp.Or(m.newer[key], m.older[key])
	if o == nil {
		o = &outcome[T]{url: url}
	} else if ended := o.ended.Load(); ended != nil && time.Since(*ended) > heldFor {
		o = &outcome[T]{url: o.url} // the path still belongs to the first URL
	}
	if m.newer == nil || len(m.newer) == remembered && m.newer[key] == nil {
		m.newer, m.older = map[digest]*outcome[T]{}, m.newer
	}
	m.newer[key] = o
	return o
}
