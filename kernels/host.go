package kernels

import (
	"slices"
	"sync"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cast"
	"github.com/weft/weft/internal/simd"
)

// floats is an F32 or F16 tensor as a CPU kernel sees it. Positions count elements from its first.
type floats struct {
	f32 []float32
	f16 []uint16
}

func floatsOf(host hal.Host, t hal.Tensor) floats {
	if isF16(t) {
		return floats{f16: cast.Slice[uint16](host.Bytes(t))}
	}
	return floats{f32: float32sOf(host, t)}
}

func float32sOf(host hal.Host, t hal.Tensor) []float32 { return cast.Slice[float32](host.Bytes(t)) }

func uint32sOf(host hal.Host, t hal.Tensor) []uint32 { return cast.Slice[uint32](host.Bytes(t)) }

// load fills values from a position on.
func (f floats) load(values []float32, at int) {
	if f.f16 == nil {
		copy(values, f.f32[at:])
		return
	}
	simd.Widen(values, cast.Bytes(f.f16[at:]), simd.F16)
}

// prefetch readies so many F16 values for a later load. They may be past the end.
func (f floats) prefetch(at, count int) {
	if at+count <= len(f.f16) {
		simd.Prefetch(cast.Bytes(f.f16[at:][:count]))
	}
}

// store writes values from a position on.
func (f floats) store(at int, values []float32) {
	if f.f16 == nil {
		copy(f.f32[at:], values)
		return
	}
	simd.Narrow(f.f16[at:], values)
}

// workRow is memory that a goroutine borrows. Fresh memory for each short loop would be in no cache.
type workRow struct{ values []float32 }

var idleRows = sync.Pool{New: func() any { return new(workRow) }}

// borrowRow returns values that hold anything.
func borrowRow(length int) *workRow {
	row := idleRows.Get().(*workRow)
	row.values = slices.Grow(row.values[:0], length)[:length]
	return row
}

func (r *workRow) giveBack() { idleRows.Put(r) }

// headStart returns the position of a head in [sequences, tokens, heads, width].
func headStart(t hal.Tensor, sequence, token, head int) int {
	return sequence*t.Stride(0) + token*t.Stride(1) + head*t.Stride(2)
}
