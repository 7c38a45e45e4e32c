// Package parallel spreads loops over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do with each number below count, in any order, and waits.
func For(count int, do func(i int)) {
	var taken atomic.Int64
	take := func() {
		for i := int(taken.Add(1)) - 1; i < count; i = int(taken.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		others.Go(take)
	}
	take()
	others.Wait()
}

// Ranges is For over runs of size numbers, of which the last may be shorter.
func Ranges(count, size int, do func(from, to int)) {
	For((count+size-1)/size, func(i int) { do(i*size, min((i+1)*size, count)) })
}
