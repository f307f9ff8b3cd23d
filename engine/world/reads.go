package world

import (
	"context"
	"slices"
	"sync"
)

// Read is one thing that a rendering read, with what it gave.
type Read struct {
	Key
	Digest string
}

// Reads are what one rendering read, in order. They may be too wide, and never too narrow.
type Reads []Read

// OfCluster reports whether another cluster of the same version could give something else.
func (reads Reads) OfCluster() bool {
	return slices.ContainsFunc(reads, func(read Read) bool { return read.Part == ClusterField || read.Part == Trust })
}

// Differing returns the keys that give something else in another view.
func (reads Reads) Differing(ctx context.Context, other *View) (keys []Key) {
	for _, read := range reads {
		if other.Digest(ctx, read.Key) != read.Digest {
			keys = append(keys, read.Key)
		}
	}
	return keys
}

// Memo shares the results of a computation between the views in which it reads the same. It is a
// tree of decisions: what a computation reads next follows from what it has read. The zero Memo is
// ready for concurrent use.
type Memo[T any] struct {
	mu   sync.RWMutex
	root decision[T]
}

type decision[T any] struct {
	// key is what is read here, and next is by its digest. Both are empty where the result is.
	key    Key
	next   map[string]*decision[T]
	result *T
}

// Get returns what compute would return in a view.
func (m *Memo[T]) Get(ctx context.Context, view *View, compute func() (*T, Reads)) *T {
	for at := &m.root; at != nil; {
		m.mu.RLock()
		key, result, reads := at.key, at.result, at.next != nil
		m.mu.RUnlock()
		if result != nil {
			return result
		}
		if !reads {
			break
		}
		digest := view.Digest(ctx, key) // not under the lock, since it may ask a server
		m.mu.RLock()
		at = at.next[digest]
		m.mu.RUnlock()
	}
	return m.add(compute())
}

// add returns the result that is kept, which is another if two were computed at once.
func (m *Memo[T]) add(result *T, reads Reads) *T {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := &m.root
	for _, read := range reads {
		if at.next == nil && at.result == nil {
			at.key, at.next = read.Key, map[string]*decision[T]{}
		}
		if at.result != nil || at.key != read.Key {
			return result // only a limit makes a computation differ from itself
		}
		if at.next[read.Digest] == nil {
			at.next[read.Digest] = &decision[T]{}
		}
		at = at.next[read.Digest]
	}
	if at.result == nil && at.next == nil {
		at.result = result
	}
	if at.result == nil {
		return result
	}
	return at.result
}
