package hostmem

import (
	"runtime/debug"

	"github.com/weft/weft/internal/errs"
)

// Guard calls work, and returns an error if it touches a page that cannot be reached. Any other panic goes on.
// Goroutines that work starts are not guarded.
func Guard(work func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = errs.Invalid("the host's memory cannot be reached, as when a mapped file has been closed or cut short")
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}
