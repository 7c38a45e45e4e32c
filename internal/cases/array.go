package cases

import (
	"cmp"
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/half"
)

// array is a tensor on the host. Its type holds its values exactly. Without values it is all poison.
type array struct {
	dtype  hal.DType
	shape  []int
	values []float32
}

func (a array) length() int {
	count := 1
	for _, n := range a.shape {
		count *= n
	}
	return count
}

func (a array) width() int { return a.shape[len(a.shape)-1] }

// row returns one run of the last axis, or nil for the zero array.
func (a array) row(row int) []float64 {
	if a.values == nil {
		return nil
	}
	values := make([]float64, a.width())
	for i, value := range a.values[row*len(values):][:len(values)] {
		values[i] = float64(value)
	}
	return values
}

// set stores a value, rounded to the array's type.
func (a array) set(at int, value float64) {
	if a.values != nil {
		a.values[at] = float32(decode(a.dtype, encode(a.dtype, float32(value))))
	}
}

// normal returns Gaussian values. The zero DType means F32.
func (r *rig) normal(dtype hal.DType, deviation float64, shape ...int) array {
	return r.drawn(orF32(dtype), func() float64 { return deviation * r.random.NormFloat64() }, shape...)
}

// bytes returns U8 values, all equally likely.
func (r *rig) bytes(shape ...int) array {
	return r.drawn(hal.U8, func() float64 { return float64(r.random.IntN(256)) }, shape...)
}

func (r *rig) drawn(dtype hal.DType, draw func() float64, shape ...int) array {
	a := array{dtype: dtype, shape: shape}
	if !r.dry {
		a.values = make([]float32, a.length())
	}
	// A benchmark's arrays would take seconds to draw. No row or tile is a multiple of this prime.
	const period = 1000003
	for i := range min(len(a.values), period) {
		a.set(i, draw())
	}
	for at := period; at < len(a.values); at += period {
		copy(a.values[at:], a.values[:period])
	}
	return a
}

// optional returns a random F32 vector and its tensor if it is wanted, and zero values otherwise.
func (r *rig) optional(wanted bool, length int, view View) (array, hal.Tensor) {
	if !wanted {
		return array{}, hal.Tensor{}
	}
	a := r.normal(hal.F32, 1, length)
	return a, r.input(a, view)
}

func orF32(dtype hal.DType) hal.DType { return cmp.Or(dtype, hal.F32) }

func encode(dtype hal.DType, value float32) uint32 {
	switch dtype {
	case hal.F16:
		return uint32(half.F32ToF16(value))
	case hal.BF16:
		return uint32(half.F32ToBF16(value))
	case hal.U32, hal.U8:
		return uint32(value)
	}
	return math.Float32bits(value)
}

func decode(dtype hal.DType, bits uint32) float64 {
	switch dtype {
	case hal.F16:
		return float64(half.F16ToF32(uint16(bits)))
	case hal.BF16:
		return float64(half.BF16ToF32(uint16(bits)))
	case hal.U32, hal.U8:
		return float64(int32(bits))
	}
	return float64(math.Float32frombits(bits))
}
