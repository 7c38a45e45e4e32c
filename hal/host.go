package hal

import "github.com/weft/weft/hal/driver"

// Host is what a Go kernel runs on.
type Host struct{ host driver.Host }

// Parallel calls work on disjoint ranges that cover [0, n), on all cores, and waits.
func (h Host) Parallel(n int, work func(from, to int)) { h.host.Parallel(n, work) }

// Bytes returns the memory of one of the dispatch's tensors, from its first
// element to its last. It is nil for the zero Tensor.
func (h Host) Bytes(t Tensor) []byte {
	if t.buffer == nil {
		return nil
	}
	return h.host.Memory(t.buffer.Buffer)[t.offset:][:t.Span()]
}
