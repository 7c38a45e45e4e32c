package simd

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
	"golang.org/x/sys/cpu"

	"github.com/weft/weft/internal/cast"
)

// Sizes on both sides of every unit that a loop works in.
var (
	lengths = []int{0, 1, 7, 8, 9, 31, 64, 72, 139}
	heights = []int{0, 1, 4, 7, 13}
	rowsOf  = []struct{ groups, group int }{{1, 32}, {3, 32}, {2, 64}, {3, 128}, {1, 160}, {16, 32}, {35, 32}}
)

var inf, nan = float32(math.Inf(1)), float32(math.NaN())

func TestTheProcessorsInstructionsAreUsed(t *testing.T) {
	switch {
	case runtime.GOARCH == "arm64":
		assert.Equal(t, "NEON", active.name)
	case cpu.X86.HasAVX2 && cpu.X86.HasAVX512F:
		assert.Equal(t, "AVX-512", active.name)
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasF16C:
		assert.Equal(t, "AVX2", active.name)
	default:
		t.Skip("this processor runs only the loops in plain Go")
	}
}

func TestDot(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for f := range floatCount {
			for _, width := range lengths {
				x, inputs := r.floats(width)
				for _, height := range heights {
					rows, weights := r.stored(height*width, f)
					sums, want := r.floats(height)
					for i, weight := range weights {
						want[i/width] += weight * inputs[i%width]
					}
					Dot(sums, x, rows, f)
					r.near(sums, want, 2e-5, f, height, width)
				}
			}
		}
	})
}

func TestDotCodes(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for c := range codeCount {
			for _, row := range rowsOf {
				width := row.groups * row.group
				x, inputs := r.floats(width)
				shares, _ := r.floats(row.groups)
				Arrange(x, shares, c)
				for _, height := range heights {
					rows, codes := r.codes(height*width, c)
					scales, factors := r.floats(height * row.groups)
					biases, offsets := r.floats(height * row.groups)
					sums, want := r.floats(height)
					for i, code := range codes {
						want[i/width] += (factors[i/row.group]*code + offsets[i/row.group]) * inputs[i%width]
					}
					DotCodes(sums, x, shares, rows, c, scales, biases)
					r.near(sums, want, 2e-5*slices.Max(append(codes, 0)), c, height, row)
				}
			}
		}
	})
}

func TestWiden(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for f := range floatCount {
			for _, length := range lengths {
				stored, want := r.stored(length, f)
				values, _ := r.floats(length)
				Widen(values, stored, f)
				r.near(values, want, 0, f, length)

				unaligned := r.bytes(len(stored) + 2)[1:]
				copy(unaligned, stored)
				clear(values)
				Widen(values, unaligned, f)
				r.near(values, want, 0, f, length)
			}
		}
	})
}

func TestNarrow(t *testing.T) {
	// Ties, the edges of the range, and what is not finite.
	corners := []float32{1 + 0x1p-11, 1 + 0x3p-11, 65519, 65520, 0x1p-25, 0x3p-25, -inf, nan}
	onEveryLoop(t, func(r *rig) {
		for _, length := range lengths {
			values, _ := r.floats(length)
			copy(values, corners)
			halves := cast.Slice[uint16](r.bytes(2 * length))
			Narrow(halves, values)
			for i, value := range values {
				require.Equal(r, float16.Fromfloat32(value).Bits(), halves[i], "%v", value)
			}
		}
	})
}

func TestDecode(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for c := range codeCount {
			for _, row := range rowsOf {
				codes, want := r.codes(row.groups*row.group, c)
				scales, factors := r.floats(row.groups)
				biases, offsets := r.floats(row.groups)
				for i, code := range want {
					want[i] = factors[i/row.group]*code + offsets[i/row.group]
				}
				values, _ := r.floats(len(want))
				Decode(values, codes, c, scales, biases, row.group)
				r.near(values, want, 1e-4, c, row)
			}
		}
	})
}

func TestMultiplyStrip(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for _, rows := range []int{TileRows, 3 * TileRows} {
			for _, depth := range []int{0, 2, 6, 64, 138} {
				stride := depth + 3
				panel, weights := r.floats((rows-1)*stride + depth)
				strip, inputs := r.floats(depth * StripTokens)
				sums, want := r.floats(rows * StripTokens)
				for i := range want {
					for k := range depth {
						want[i] += weights[i/StripTokens*stride+k] * inputs[k*StripTokens+i%StripTokens]
					}
				}
				MultiplyStrip(sums, panel, stride, strip)
				r.near(sums, want, 5e-5, rows, depth)
			}
		}
	})
}

func TestAddRows(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for _, width := range lengths {
			for _, height := range heights {
				rows, values := r.floats(height * width)
				factors, weights := r.floats(height)
				sums, want := r.floats(width)
				for i, value := range values {
					want[i%width] += weights[i/width] * value
				}
				AddRows(sums, factors, rows)
				r.near(sums, want, 1e-5, height, width)
			}
		}
	})
}

func TestScale(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for _, length := range lengths {
			values, want := r.floats(length)
			for i := range want {
				want[i] *= -3
			}
			out, _ := r.floats(length)
			Scale(out, values, -3)
			r.near(out, want, 1e-6, length)
		}
	})
}

func TestMultiply(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for _, length := range lengths {
			a, want := r.floats(length)
			b, factors := r.floats(length)
			for i := range want {
				want[i] *= -3 * factors[i]
			}
			out, _ := r.floats(length)
			Multiply(out, a, b, -3)
			r.near(out, want, 5e-6, length)
			Multiply(a, a, b, -3)
			r.near(a, want, 5e-6, length)
		}
	})
}

func TestExp2(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		for _, length := range lengths {
			values, exponents := r.floats(length)
			got, want := Exp2(values, 0.5, -16), 0.0
			for i, value := range values {
				power := math.Exp2(float64(float32(exponents[i]-0.5) * -16))
				require.InEpsilon(r, power, value, 3e-7)
				want += power
			}
			require.InDelta(r, want, got, 1e-6*want)
		}

		corners := []float32{0, -126, 127, -127, -inf, 128, inf, nan}
		Exp2(corners, 0, 1)
		assert.Equal(r, []float32{1, 0x1p-126, 0x1p127, 0, 0, inf, inf}, corners[:7])
		assert.True(r, math.IsNaN(float64(corners[7])))
	})
}

// The capacity of a slice may belong to another tensor, so it must not count.
func TestShortSlicesPanic(t *testing.T) {
	f := func(length int) []float32 { return make([]float32, length, 1024) }
	b := func(length int) []byte { return make([]byte, length, 1024) }
	for name, call := range map[string]func(){
		"Dot":             func() { Dot(f(4), f(8), b(63), F16) },
		"DotCodes rows":   func() { DotCodes(f(4), f(32), f(1), b(63), Nibbles, f(4), f(4)) },
		"DotCodes scales": func() { DotCodes(f(4), f(32), f(1), b(64), Nibbles, f(3), f(4)) },
		"DotCodes biases": func() { DotCodes(f(4), f(32), f(1), b(64), Nibbles, f(4), f(3)) },
		"DotCodes group":  func() { DotCodes(f(4), f(48), f(1), b(96), Nibbles, f(4), f(4)) },
		"Widen":           func() { Widen(f(8), b(15), BF16) },
		"Narrow":          func() { Narrow(make([]uint16, 7, 8), f(8)) },
		"Decode codes":    func() { Decode(f(32), b(31), Bytes, f(1), f(1), 32) },
		"Decode biases":   func() { Decode(f(32), b(32), Bytes, f(1), f(0), 32) },
		"Decode group":    func() { Decode(f(32), b(32), Bytes, f(8), f(8), 4) },
		"strip panel":     func() { MultiplyStrip(f(96), f(11), 2, f(32)) },
		"strip sums":      func() { MultiplyStrip(f(80), f(12), 2, f(32)) },
		"strip depth":     func() { MultiplyStrip(f(96), f(18), 3, f(48)) },
		"strip stride":    func() { MultiplyStrip(f(96), f(12), -1, f(128)) },
		"AddRows":         func() { AddRows(f(8), f(2), f(15)) },
		"Scale":           func() { Scale(f(8), f(7), 1) },
		"Multiply":        func() { Multiply(f(8), f(8), f(7), 1) },
	} {
		assert.Panics(t, call, name)
	}
}
