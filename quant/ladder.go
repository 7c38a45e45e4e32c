package quant

import (
	"math"

	"github.com/weft/weft/internal/half"
)

// Q4TiledP's sizes.
const (
	ladderGroup = 32
	ladderBytes = 4
	rungBits    = 5
	topRung     = 1<<rungBits - 1
	zeroNibble  = 8
)

// ladder holds the scales among which the groups of a row choose.
type ladder [topRung + 1]float32

// ladder multiplies its way up, as cortiq does. Its last bits differ from those of a power.
func (m *Matrix) ladder(row int) (scales ladder) {
	scales[0] = float32(math.Exp2(float64(f16At(m.Ladders, 2*row))))
	ratio := float32(math.Exp2(float64(f16At(m.Ladders, 2*row+1))))
	for rung := 1; rung <= topRung; rung++ {
		scales[rung] = scales[rung-1] * ratio
	}
	return scales
}

// rungBytes returns the size of one row's rungs.
func (m *Matrix) rungBytes() int { return (m.Cols/ladderGroup*rungBits + 7) / 8 }

func (m *Matrix) rungs(row int) rungs { return m.Scales[row*m.rungBytes():][:m.rungBytes()] }

// rungs is a row's stream of 5-bit fields. A field lies in one byte or in two.
type rungs []byte

func (r rungs) at(group int) int {
	first, last := group*rungBits, group*rungBits+rungBits-1
	return (int(r[first/8]) | int(r[last/8])<<8) >> (first % 8) & topRung
}

// set needs the field to be zero.
func (r rungs) set(group, rung int) {
	first, last := group*rungBits, group*rungBits+rungBits-1
	r[first/8] |= byte(rung << (first % 8))
	r[last/8] |= byte(rung << (first % 8) >> 8)
}

func (m *Matrix) decodeLadderRow(dst []float32, row int) {
	var values nibbleValues
	scales, rungs, codes := m.ladder(row), m.rungs(row), m.dataRow(row)
	for group := range m.Cols / ladderGroup {
		scale := scales[rungs.at(group)]
		for code := range values {
			values[code] = (codeSteps[code] - zeroNibble) * scale
		}
		values.decode(dst[group*ladderGroup:][:ladderGroup], codes[group*ladderGroup/2:])
	}
}

// idealExponent returns log₂ of the scale that a group would choose for itself. A group of zeros is not live, and has no wish.
func idealExponent(weights []float32) (exponent float32, live bool) {
	peak := largestMagnitude(weights)
	return float32(math.Log2(float64(f16Scale(peak / (zeroNibble - 1))))), peak != 0
}

// fitLadder stores a ladder that spans the ideal scales of a row's groups.
func (m *Matrix) fitLadder(row int, weights []float32) (low, step float32, err error) {
	least, most := float32(math.MaxFloat32), float32(minScaleExponent)
	for first := 0; first < m.Cols; first += ladderGroup {
		group := weights[first:][:ladderGroup]
		switch exponent, live := idealExponent(group); {
		case !isFinite(exponent):
			return 0, 0, m.unencodableRun(row, first, group)
		case live:
			least, most = min(least, exponent), max(most, exponent)
		}
	}
	low = setFloat(F16, m.Ladders, 2*row, min(least, most))

	const maxRaises = 64
	stepBits := half.F32ToF16(max(most-low, 0) / topRung)
	for range maxRaises {
		if stepBits != 0 && affineWeight(half.F16ToF32(stepBits), topRung, low) >= most {
			break
		}
		stepBits++
	}
	return low, setFloat(F16, m.Ladders, 2*row+1, half.F16ToF32(stepBits)), nil
}

func (m *Matrix) encodeLadderRow(row int, weights []float32) error {
	low, step, err := m.fitLadder(row, weights)
	if err != nil {
		return err
	}
	var nibbles [ladderGroup]byte
	scales, rungs, codes := m.ladder(row), m.rungs(row), m.dataRow(row)
	for index := range m.Cols / ladderGroup {
		group, rung := weights[index*ladderGroup:][:ladderGroup], 0
		if exponent, live := idealExponent(group); live {
			rung = scales.bestRungNear(nearestIn((exponent-low)/step, 0, topRung), group)
		}
		rungs.set(index, rung)
		roundToNibbles(&nibbles, group, scales[rung])
		packNibbles(codes[index*ladderGroup/2:][:ladderGroup/2], nibbles[:])
	}
	return nil
}

// bestRungNear searches a little further down than up, since clipping a peak often pays.
func (l *ladder) bestRungNear(nominal int, weights []float32) (best int) {
	var nibbles [ladderGroup]byte
	leastError := float32(math.Inf(1))
	for rung := max(nominal-2, 0); rung <= min(nominal+1, topRung); rung++ {
		if squaredError := roundToNibbles(&nibbles, weights, l[rung]); squaredError < leastError {
			best, leastError = rung, squaredError
		}
	}
	return best
}

func roundToNibbles(nibbles *[ladderGroup]byte, weights []float32, scale float32) (squaredError float32) {
	inverse := 1 / scale
	for i, weight := range weights[:ladderGroup] {
		nibbles[i] = byte(nearestIn(weight*inverse, -zeroNibble, zeroNibble-1) + zeroNibble)
		difference := affineWeight(-scale, codeSteps[nibbles[i]]-zeroNibble, weight)
		squaredError += float32(difference * difference)
	}
	return squaredError
}
