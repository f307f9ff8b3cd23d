package script

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Task is work that shares one allowance of time and memory, such as one classifier's run.
type Task struct {
	Name string
	// Objects is the size of the input, with which the allowance grows.
	Objects int
	// Overruns, if set, counts the runs of one script on many clusters that reached a limit.
	// After a few it is not started again, or an endless loop would cost its limit on each.
	Overruns *Overruns
}

// Overruns remembers that runs of a script reached a limit. The zero value is ready to use.
type Overruns struct {
	count atomic.Int32
	last  atomic.Pointer[Error]
}

const (
	maxOverruns = 3
	// watchEvery is how often the heap is looked at while a task runs.
	watchEvery = 10 * time.Millisecond
	// grace is how long a stopped task may stay in a library call before it is given up on.
	grace = 250 * time.Millisecond
)

// errCrowded stops a task that shared the heap with others when it grew too far.
var errCrowded = errors.New("the heap grew while several tasks ran")

// Run calls work within the task's limits. Reaching one is an error whatever work returns, so
// pcall cannot hide it. work may be called twice and may outlive Run: it must only return its
// result, and write to nothing that the caller reads.
func Run[T any](ctx context.Context, r *Runtime, task Task, work func(*Session) (T, error)) (result T, err error) {
	if _, stuck := r.stuck.Load(task.Name); stuck {
		return result, r.timeLimit()
	}
	result, err = attempt(ctx, r, task, false, work)
	if errors.Is(err, errCrowded) {
		// Memory cannot be told apart by task, so find out alone whether it was this one.
		return attempt(ctx, r, task, true, work)
	}
	return result, err
}

func attempt[T any](ctx context.Context, r *Runtime, task Task, alone bool, work func(*Session) (T, error)) (T, error) {
	var none T
	cpus := int64(1)
	if alone {
		cpus = r.cpuCount
	}
	if err := r.cpus.Acquire(ctx, cpus); err != nil {
		return none, err
	}
	defer r.cpus.Release(cpus)
	if task.Overruns != nil && task.Overruns.count.Load() >= maxOverruns {
		return none, task.Overruns.last.Load()
	}
	s := &Session{runtime: r, task: task, memory: r.options.Memory + int64(task.Objects)*memoryPerObject}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)

	var result T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer s.close()
		result, err = work(s)
	}()
	if !s.watch(done, alone) {
		r.stuck.Store(task.Name, true)
		go func() { <-done; r.stuck.Delete(task.Name) }()
	}
	if cause := context.Cause(s.ctx); cause != nil {
		if ctx.Err() == nil && (errors.Is(cause, errCrowded) || AsError(cause).isLimit) {
			runtime.GC() // so that the next task is not measured from this one's garbage
		}
		if limit, is := errors.AsType[*Error](cause); is && limit.isLimit && task.Overruns != nil {
			task.Overruns.last.Store(limit)
			task.Overruns.count.Add(1)
		}
		return none, cause
	}
	return result, err
}

// watch waits for the work, and stops it at its limits. It returns false if the work is still
// inside a library call that cannot be interrupted, such as a backtracking pattern.
func (s *Session) watch(done <-chan struct{}, alone bool) (ended bool) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	deadline := time.Now().Add(s.runtime.options.Time + time.Duration(s.task.Objects)*timePerObject)
	heap := heapWatch{allowance: s.memory, least: math.MaxInt64}
	for s.ctx.Err() == nil {
		select {
		case <-done:
			return true
		case now := <-ticker.C: // so that a short task never pays for a look at the heap
			switch {
			case now.After(deadline):
				s.stop(s.runtime.timeLimit())
			case !heap.overgrown():
			case alone:
				s.stop(s.runtime.memoryLimit())
			default:
				s.stop(errCrowded)
			}
		}
	}
	select {
	case <-done:
		return true
	case <-time.After(grace):
		return false
	}
}

// heapWatch tells when the process holds more than it did by over an allowance.
type heapWatch struct{ allowance, least int64 }

func (h *heapWatch) overgrown() bool {
	live := heapBytes("/gc/heap/live:bytes") // as of the last collection
	h.least = min(h.least, live)
	if limit := h.least + h.allowance; live <= limit && heapBytes("/memory/classes/heap/objects:bytes") > 3*limit {
		runtime.GC() // the collector may be turned off
	}
	return live > h.least+h.allowance
}

func heapBytes(metric string) int64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64()) //nolint:gosec // no heap is that large
}

func (r *Runtime) timeLimit() *Error {
	return &Error{
		Text: fmt.Sprintf("stopped at the time limit (%s, and %s for each object)", r.options.Time, timePerObject),
		Hint: "Look for a loop that never ends. If the script needs the time, raise --script-timeout.", isLimit: true,
	}
}

func (r *Runtime) memoryLimit() *Error {
	return &Error{
		Text: fmt.Sprintf("stopped at the memory limit (%d MiB, and %d KiB for each object)", r.options.Memory>>20, memoryPerObject>>10),
		Hint: "Look for a string or table that keeps growing. If the script needs the memory, raise --script-memory.", isLimit: true,
	}
}
