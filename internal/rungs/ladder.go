package rungs

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/weft/weft/internal/half"
)

// LadderBytes is the size of a stored ladder: the f16 exponents of its lowest rung and of its step.
const LadderBytes = 4

// Ladder holds the scales among which the groups of a row choose.
type Ladder [Top + 1]float32

// powers holds 2ˣ for each f16. Computing two would take longer than a row's dot product.
var powers = sync.OnceValue(func() *[1 << 16]float32 {
	table := new([1 << 16]float32)
	for exponent := range table {
		table[exponent] = float32(math.Exp2(float64(half.F16ToF32(uint16(exponent)))))
	}
	return table
})

// Climb fills the ladder from a stored one. It multiplies its way up, as cortiq does, so its last bits differ from those of a power.
// Where the start or the ratio is outside the range of f32 that would spoil every rung, so there it takes powers.
func (l *Ladder) Climb(stored []byte) {
	const normalExponents = 126
	lowBits, stepBits := binary.LittleEndian.Uint16(stored), binary.LittleEndian.Uint16(stored[2:])
	low, step := float64(half.F16ToF32(lowBits)), float64(half.F16ToF32(stepBits))
	if max(math.Abs(low), math.Abs(step)) > normalExponents {
		for rung := range l {
			l[rung] = float32(math.Exp2(low + float64(rung)*step))
		}
		return
	}
	table := powers()
	scale, ratio := table[lowBits], table[stepBits]
	for rung := range l {
		l[rung], scale = scale, scale*ratio
	}
}

// Choose fills in the scales of a row's first groups. It is fastest if other bytes follow the row in r.
func (l *Ladder) Choose(scales []float32, r Row) {
	const atOnce = 8 // fields, which end on a byte
	for ; len(scales) >= atOnce && len(r) >= 8; scales, r = scales[atOnce:], r[bits:] {
		fields := binary.LittleEndian.Uint64(r)
		scales[0], scales[1] = l[fields&Top], l[fields>>bits&Top]
		scales[2], scales[3] = l[fields>>(2*bits)&Top], l[fields>>(3*bits)&Top]
		scales[4], scales[5] = l[fields>>(4*bits)&Top], l[fields>>(5*bits)&Top]
		scales[6], scales[7] = l[fields>>(6*bits)&Top], l[fields>>(7*bits)&Top]
	}
	for group := range scales {
		scales[group] = l[r.At(group)]
	}
}
