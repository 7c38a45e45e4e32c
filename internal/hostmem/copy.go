package hostmem

import (
	"cmp"
	"runtime"
	"sync"
)

const (
	// splitBytes is the size from which a copy repays waking other cores.
	splitBytes = 2 << 20
	// shareBytes is the least that a goroutine is given.
	shareBytes = 1 << 20
	// maxShares is about where the memory's bandwidth becomes the limit.
	maxShares = 16
)

// Copy is the built-in copy for slices that do not overlap. It splits a large one among several
// cores, which also take its page faults side by side. A page that cannot be reached is an error.
func Copy(to, from []byte) error {
	size := min(len(to), len(from))
	if size < splitBytes {
		return copyShare(to, from)
	}
	failures := make([]error, min(size/shareBytes, maxShares, runtime.GOMAXPROCS(0)))
	share := wholePages(size/len(failures) + 1)
	var workers sync.WaitGroup
	for i := range failures {
		start, end := i*share, min((i+1)*share, size)
		workers.Go(func() { failures[i] = copyShare(to[start:end], from[start:end]) })
	}
	workers.Wait()
	return cmp.Or(failures...)
}

func copyShare(to, from []byte) error { return Guard(func() { copy(to, from) }) }
