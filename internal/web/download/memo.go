package download

import "sync"

// maxMemoSize bounds each thing that a client remembers about servers.
const maxMemoSize = 10_000

// A memo is a map of facts that can be learnt again, so it is simply emptied when
// it is full. The zero value is ready, and safe for concurrent use.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key]
}

// update stores and returns what change makes of the key's present value.
func (m *memo[K, V]) update(key K, change func(V) V) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	value := change(m.values[key])
	if m.values == nil || len(m.values) >= maxMemoSize {
		m.values = map[K]V{}
	}
	m.values[key] = value
	return value
}

func (m *memo[K, V]) set(key K, value V) { m.update(key, func(V) V { return value }) }
