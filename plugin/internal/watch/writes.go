package watch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

// writePatience is how long a pass waits for its writes. It also spaces the passes during a big batch.
const writePatience = 100 * time.Millisecond

// queuedWrite is one try at a cluster's write.
type queuedWrite struct {
	live.LabelWrite
	due    *dueCluster
	result *classify.Result
	// batch is how many writes are due for the rarest of its keys.
	batch int
}

// writeQueue writes labels beside the passes, so that neither a big batch nor a write that hangs holds them up.
type writeQueue struct {
	ctx   context.Context
	write func(context.Context, *live.LabelWrite)
	wake  func()
	// running has the workers.
	running *sync.WaitGroup

	mu      sync.Mutex
	workers int
	waiting []*queuedWrite
	// done has room for, and hears of, the end of each write that the last pass queued.
	done chan struct{}
	// begun has the clusters whose write is under way, or among the ended.
	begun map[object.Ref]bool
	ended []*queuedWrite
}

// replace puts a pass's writes in the place of those that have not begun, and gives them a moment.
// A cluster whose write has begun gets no other until that is taken in.
func (q *writeQueue) replace(writes []*queuedWrite) {
	smallBatchesFirst(writes)
	done := make(chan struct{}, len(writes))
	q.mu.Lock()
	q.waiting, q.done = slices.DeleteFunc(writes, func(write *queuedWrite) bool { return q.begun[write.Ref] }), done
	queued := len(q.waiting)
	for range min(queued, live.WritesAtOnce-q.workers) {
		q.workers++
		q.running.Go(q.work)
	}
	q.mu.Unlock()
	ctx, cancel := context.WithTimeout(q.ctx, writePatience)
	defer cancel()
	for range queued {
		select {
		case <-done:
		case <-ctx.Done():
			return
		}
	}
}

// smallBatchesFirst orders writes so that a key with few waits for no key with many.
func smallBatchesFirst(writes []*queuedWrite) {
	counts := map[string]int{}
	for _, write := range writes {
		for _, change := range write.Changes {
			counts[change.Key]++
		}
	}
	for _, write := range writes {
		write.batch = len(writes) + 1 // for one that changes only an owner
		for _, change := range write.Changes {
			write.batch = min(write.batch, counts[change.Key])
		}
	}
	slices.SortFunc(writes, func(a, b *queuedWrite) int { return cmp.Compare(a.batch, b.batch) })
}

func (q *writeQueue) work() {
	for {
		write, done := q.next()
		if write == nil {
			return
		}
		write.NoteRemovals(time.Now())
		q.write(q.ctx, &write.LabelWrite)
		q.mu.Lock()
		q.ended = append(q.ended, write)
		q.mu.Unlock()
		done <- struct{}{}
		q.wake()
	}
}

// next returns a write with the channel that is to hear of its end, or nil to a worker that is to end.
func (q *writeQueue) next() (*queuedWrite, chan<- struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 || q.ctx.Err() != nil {
		q.workers--
		q.waiting = nil
		return nil, nil
	}
	write := q.waiting[0]
	q.waiting = q.waiting[1:]
	q.begun[write.Ref] = true
	return write, q.done
}

func (q *writeQueue) takeEnded() (ended []*queuedWrite) {
	q.mu.Lock()
	defer q.mu.Unlock()
	ended, q.ended = q.ended, nil
	for _, write := range ended {
		delete(q.begun, write.Ref)
	}
	return ended
}

// load returns how many writes have not begun, and how many have and are not taken in.
func (q *writeQueue) load() (waiting, begun int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting), len(q.begun)
}
