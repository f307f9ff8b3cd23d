package parallel

import "sync"

// Memo computes one value per key, however many goroutines ask. The zero Memo is ready to use.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*memoEntry[V]
}

type memoEntry[V any] struct {
	once  sync.Once
	value V
	err   error
}

// Try returns what compute returned the first time that key was asked for.
func (m *Memo[K, V]) Try(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	entry, known := m.entries[key]
	if !known {
		if m.entries == nil {
			m.entries = map[K]*memoEntry[V]{}
		}
		entry = &memoEntry[V]{}
		m.entries[key] = entry
	}
	m.mu.Unlock()
	entry.once.Do(func() { entry.value, entry.err = compute() })
	return entry.value, entry.err
}

// Get is Try for a computation that cannot fail.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	value, _ := m.Try(key, func() (V, error) { return compute(), nil })
	return value
}

// Trim forgets everything once more than limit keys are held, which bounds a long-lived Memo.
func (m *Memo[K, V]) Trim(limit int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.entries) > limit {
		m.entries = nil
	}
}
