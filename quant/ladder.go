package quant

import (
	"math"

	"github.com/weft/weft/internal/half"
	"github.com/weft/weft/internal/rungs"
)

// Q4TiledP's sizes.
const (
	ladderGroup = 32
	zeroNibble  = 8
)

func (m *Matrix) ladder(row int) (scales rungs.Ladder) {
	scales.Climb(m.Ladders[row*rungs.LadderBytes:])
	return scales
}

// rungBytes returns the size of one row's rungs.
func (m *Matrix) rungBytes() int { return rungs.Bytes(m.Cols / ladderGroup) }

func (m *Matrix) rungRow(row int) rungs.Row { return m.Scales[row*m.rungBytes():][:m.rungBytes()] }

func (m *Matrix) decodeLadderRow(dst []float32, row int) {
	var values nibbleValues
	scales, chosen, codes := m.ladder(row), m.rungRow(row), m.dataRow(row)
	for group := range m.Cols / ladderGroup {
		scale := scales[chosen.At(group)]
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
	stepBits := half.F32ToF16(max(most-low, 0) / rungs.Top)
	for range maxRaises {
		if stepBits != 0 && affineWeight(half.F16ToF32(stepBits), rungs.Top, low) >= most {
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
	scales, chosen, codes := m.ladder(row), m.rungRow(row), m.dataRow(row)
	for index := range m.Cols / ladderGroup {
		group, rung := weights[index*ladderGroup:][:ladderGroup], 0
		if exponent, live := idealExponent(group); live {
			rung = bestRungNear(&scales, nearestIn((exponent-low)/step, 0, rungs.Top), group)
		}
		chosen.Set(index, rung)
		roundToNibbles(&nibbles, group, scales[rung])
		packNibbles(codes[index*ladderGroup/2:][:ladderGroup/2], nibbles[:])
	}
	return nil
}

// bestRungNear searches a little further down than up, since clipping a peak often pays.
func bestRungNear(l *rungs.Ladder, nominal int, weights []float32) (best int) {
	var nibbles [ladderGroup]byte
	leastError := float32(math.Inf(1))
	for rung := max(nominal-2, 0); rung <= min(nominal+1, rungs.Top); rung++ {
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
