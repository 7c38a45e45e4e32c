package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/weft/weft/internal/cast"
)

// rig makes a test's data. All of it touches a page that faults: at its start, or else at its end.
type rig struct {
	*testing.T
	random  *rand.Rand
	atStart bool
}

// onEveryLoop runs a test on each instruction set that the machine has, and at both edges.
func onEveryLoop(t *testing.T, test func(r *rig)) {
	defer func(was *loops) { active = was }(active)
	for _, active = range supported() {
		for edge, atStart := range map[string]bool{"start": true, "end": false} {
			t.Run(active.name+"/"+edge, func(t *testing.T) {
				test(&rig{T: t, random: rand.New(rand.NewPCG(1, 2)), atStart: atStart})
			})
		}
	}
}

func (r *rig) bytes(count int) []byte {
	data := guarded(r.T, count, r.atStart)
	for i := range data {
		data[i] = byte(r.random.Uint32())
	}
	return data
}

// floats returns random values, and a copy of them as float64.
func (r *rig) floats(count int) ([]float32, []float64) {
	values, exact := cast.Slice[float32](guarded(r.T, 4*count, r.atStart)), make([]float64, count)
	for i := range values {
		values[i] = float32(r.random.NormFloat64())
		exact[i] = float64(values[i])
	}
	return values, exact
}

// stored returns random values as a Float stores them, and as float64.
func (r *rig) stored(count int, f Float) ([]byte, []float64) {
	values, exact := r.floats(count)
	if f == F32 {
		return cast.Bytes(values), exact
	}
	halves := cast.Slice[uint16](guarded(r.T, 2*count, r.atStart))
	for i, value := range values {
		if f == F16 {
			halves[i] = float16.Fromfloat32(value).Bits()
			exact[i] = float64(float16.Frombits(halves[i]).Float32())
		} else {
			halves[i] = uint16(math.Float32bits(value) >> 16)
			exact[i] = float64(math.Float32frombits(uint32(halves[i]) << 16))
		}
	}
	return cast.Bytes(halves), exact
}

// codes returns random codes as a Code stores them, and as float64.
func (r *rig) codes(count int, c Code) ([]byte, []float64) {
	data, exact := r.bytes(c.Size(count)), make([]float64, count)
	for i := range exact {
		switch c {
		case Nibbles:
			exact[i] = float64(data[i/2] >> (i % 2 * 4) & 15)
		case Bytes:
			exact[i] = float64(data[i])
		default:
			exact[i] = float64(int8(data[i]))
		}
	}
	return data, exact
}

// near requires every value to be within the tolerance.
func (r *rig) near(got []float32, want []float64, tolerance float64, sizes ...any) {
	r.Helper()
	require.Len(r, got, len(want))
	for i, value := range got {
		if !(math.Abs(float64(value)-want[i]) <= tolerance) {
			require.Fail(r, fmt.Sprintf("value %d is %v, want %v", i, value, want[i]), "with %v", sizes)
		}
	}
}
