package selector

import (
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"sync/atomic"
)

// cache is a fixed-size, set-associative table of compiled queries. A hit takes no lock
// and writes nothing, so cores do not contend.
type cache struct {
	seed maphash.Seed
	sets [256][4]atomic.Pointer[Query]
}

// maxCachedLength bounds the cache's memory. A longer query is compiled at each use.
const maxCachedLength = 4 << 10

var compiled = cache{seed: maphash.MakeSeed()}

func (c *cache) get(in language, source string) (*Query, error) {
	if len(source) > maxCachedLength {
		return compile(in, source)
	}
	set := &c.sets[maphash.String(c.seed, source)%uint64(len(c.sets))]
	for i := range set {
		if q := set[i].Load(); q != nil && q.language == in && q.source == source {
			return q, nil
		}
	}
	q, err := compile(in, strings.Clone(source)) // it may be a slice of a whole page
	if err != nil {
		return nil, err
	}
	for i := range set {
		if set[i].CompareAndSwap(nil, q) {
			return q, nil
		}
	}
	set[rand.IntN(len(set))].Store(q)
	return q, nil
}
