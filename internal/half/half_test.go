package half_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/half"
)

type floatType struct {
	name         string
	fractionBits int
	widen        func(uint16) float32
	narrow       func(float32) uint16
}

var floatTypes = []floatType{
	{"f16", 10, half.F16ToF32, half.F32ToF16},
	{"bf16", 7, half.BF16ToF32, half.F32ToBF16},
}

const signBit = 0x8000

func (f floatType) infinity() uint16 { return 0x7fff >> f.fractionBits << f.fractionBits }

// value is IEEE 754's formula for non-negative bits. For the bits of infinity
// it gives the power of two that rounding treats as the next value.
func (f floatType) value(bits uint16) float64 {
	bias := 1<<(14-f.fractionBits) - 1
	exponent := int(bits >> f.fractionBits)
	fraction := math.Ldexp(float64(bits&(1<<f.fractionBits-1)), -f.fractionBits)
	if exponent == 0 {
		return math.Ldexp(fraction, 1-bias)
	}
	return math.Ldexp(1+fraction, exponent-bias)
}

func TestEveryFiniteValueAndTie(t *testing.T) {
	for _, float := range floatTypes {
		t.Run(float.name, func(t *testing.T) {
			for bits := range float.infinity() {
				value := float32(float.value(bits))
				require.True(t, float.widen(bits) == value && float.widen(bits|signBit) == -value, "%#x", bits)

				tie := float32((float.value(bits) + float.value(bits+1)) / 2)
				got := [...]uint16{
					float.narrow(value),
					float.narrow(-value),
					float.narrow(math.Nextafter32(tie, 0)),
					float.narrow(tie),
					float.narrow(math.Nextafter32(tie, math.MaxFloat32)),
				}
				want := [...]uint16{bits, bits | signBit, bits, bits + bits&1, bits + 1}
				require.True(t, got == want, "got %#x, want %#x", got, want)
			}
		})
	}
}

func TestNonFiniteValuesAreKept(t *testing.T) {
	for _, float := range floatTypes {
		assert.Equal(t, float.infinity(), float.narrow(float32(math.Inf(1))), float.name)
		assert.Equal(t, float32(math.Inf(-1)), float.widen(float.infinity()|signBit), float.name)
		for _, nan := range []uint32{0x7fc00000, 0x7f800001, 0x7fffffff, 0xffffffff} {
			got := float.widen(float.narrow(math.Float32frombits(nan)))
			assert.True(t, math.IsNaN(float64(got)), "%s of %#x", float.name, nan)
		}
	}
}
