package kernels

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cast"
	"github.com/weft/weft/internal/half"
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
	for i, bits := range f.f16[at:][:len(values)] {
		values[i] = half.F16ToF32(bits)
	}
}

// store writes values from a position on.
func (f floats) store(at int, values []float32) {
	if f.f16 == nil {
		copy(f.f32[at:], values)
		return
	}
	for i, value := range values {
		f.f16[at+i] = half.F32ToF16(value)
	}
}

// headStart returns the position of a head in [sequences, tokens, heads, width].
func headStart(t hal.Tensor, sequence, token, head int) int {
	return sequence*t.Stride(0) + token*t.Stride(1) + head*t.Stride(2)
}
