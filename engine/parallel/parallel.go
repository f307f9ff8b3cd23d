// Package parallel runs independent pieces of work side by side.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for every index below count, on one goroutine per CPU.
func Each(count int, do func(index int)) {
	Limited(runtime.GOMAXPROCS(0), count, do)
}

// Limited is Each with a given number of goroutines, for work that waits on a network.
func Limited(workers, count int, do func(index int)) {
	var next atomic.Int64
	drain := func() {
		for index := int(next.Add(1)) - 1; index < count; index = int(next.Add(1)) - 1 {
			do(index)
		}
	}
	var others sync.WaitGroup
	for range min(workers, count) - 1 {
		others.Go(drain)
	}
	drain()
	others.Wait()
}
