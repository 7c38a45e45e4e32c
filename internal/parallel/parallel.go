// Package parallel spreads loops over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do with each number below count, in any order, and waits.
func For(count int, do func(i int)) {
	_ = Try(count, runtime.GOMAXPROCS(0), func(_, i int) error {
		do(i)
		return nil
	})
}

// Ranges is For over runs of size numbers, of which the last may be shorter.
func Ranges(count, size int, do func(from, to int)) {
	For((count+size-1)/size, func(i int) { do(i*size, min((i+1)*size, count)) })
}

// Try runs jobs 0 to count-1 on at most so many workers, of which the caller is the first, and waits.
// A worker's number lets it keep something from job to job.
//
// Jobs begin in order, and none does after a failure. So the error is that of the first job to have one, whatever the timing.
func Try(count, workers int, run func(worker, job int) error) error {
	var (
		taken   atomic.Int64
		mu      sync.Mutex
		failed  = count
		failure error
	)
	work := func(worker int) {
		for job := int(taken.Add(1)) - 1; job < count; job = int(taken.Add(1)) - 1 {
			if err := run(worker, job); err != nil {
				taken.Add(int64(count))
				mu.Lock()
				if job < failed {
					failed, failure = job, err
				}
				mu.Unlock()
			}
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(workers, count); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	return failure
}
