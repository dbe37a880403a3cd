// Package parallel shares many small pieces of work among the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls work for each item, on a few cores, or on the caller's alone if there are few items.
func Each[T any](items []T, work func(T)) {
	var next atomic.Int64
	worker := func() {
		for i := next.Add(1); i <= int64(len(items)); i = next.Add(1) {
			work(items[i-1])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8, len(items)/4) - 1 {
		helpers.Go(worker)
	}
	worker()
	helpers.Wait()
}

// Map is [Each] with a result for each item, in their order.
func Map[T, R any](items []T, work func(T) R) []R {
	results, places := make([]R, len(items)), make([]int, len(items))
	for i := range places {
		places[i] = i
	}
	Each(places, func(i int) { results[i] = work(items[i]) })
	return results
}
