package cpu

import (
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/hal/driver"
)

// rangesPerCore lets fast cores take work from slow ones.
const rangesPerCore = 4

type host struct{ cores int }

func (host) Memory(b driver.Buffer) []byte { return b.(*buffer).memory }

func (h host) Parallel(n int, work func(from, to int)) {
	size := max(1, n/(h.cores*rangesPerCore))
	var (
		next    atomic.Int64
		failure atomic.Pointer[any]
		workers sync.WaitGroup
	)
	drain := func() {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() {
			if cause := recover(); cause != nil {
				failure.Store(&cause)
			}
		}()
		for {
			from := int(next.Add(int64(size))) - size
			if from >= n {
				return
			}
			work(from, min(from+size, n))
		}
	}
	for range min(h.cores, n) - 1 {
		workers.Go(drain)
	}
	drain()
	workers.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause) // to the recording, which makes it an error
	}
}
