package reference

import "math"

// RadiansPerPhase is the unit in which the kernels keep a scan's angles.
const RadiansPerPhase = 2 * math.Pi / (1 << 32)

// PhaseError returns how far a phase is from an angle, in radians and but for whole turns.
func PhaseError(phase uint32, angle float64) float64 {
	return math.Abs(math.Remainder(float64(phase)*RadiansPerPhase-angle, 2*math.Pi))
}

// ScanHead is the weights of one head of a MIMO scan. A [][]float64 has a row for each rank.
type ScanHead struct {
	CBias, BBias [][]float64
	MixX, MixZ   [][]float64
	MixOut       [][]float64 // may be nil
	Skip         float64
	Norm         []float64 // may be nil
	Epsilon      float64
	// Official selects the convention of state-spaces/mamba over adjacent pairs.
	Official bool
}

// ScanToken is what one head reads of one token.
type ScanToken struct {
	C, B                 [][]float64
	X                    []float64
	Z                    []float64 // may be nil
	LogDecay, Step, Trap float64
	Angle                []float64
}

// ScanState is what one head keeps of one sequence.
type ScanState struct {
	Angles []float64   // [A], in radians and never reduced
	Matrix [][]float64 // [P, N]
	Key    [][]float64 // [R, N], the last token's, after the bias and the rotation
	X      []float64   // [P], the last token's
}

// NewScanState returns the state of a fresh sequence.
func NewScanState(p, n, angles, rank int) ScanState {
	zeros := func(rows int) [][]float64 {
		matrix := make([][]float64, rows)
		for i := range matrix {
			matrix[i] = make([]float64, n)
		}
		return matrix
	}
	return ScanState{Angles: make([]float64, angles), Matrix: zeros(p), Key: zeros(rank), X: make([]float64, p)}
}

// Advance takes the state past a token by the causal recurrence. It returns
// the token's output: one row with MixOut, and a row for each rank without it.
func (h ScanHead) Advance(state *ScanState, token ScanToken) [][]float64 {
	for a, rate := range token.Angle {
		if h.Official {
			rate = math.Pi * math.Tanh(rate)
		}
		state.Angles[a] += rate * token.Step
	}
	queries := h.turn(token.C, h.CBias, state.Angles)
	keys := h.turn(token.B, h.BBias, state.Angles)

	alpha := math.Exp(token.LogDecay)
	beta, gamma := logistic(-token.Trap)*token.Step, logistic(token.Trap)*token.Step
	for p, row := range state.Matrix {
		for n := range row {
			row[n] *= alpha
		}
		for r, mix := range h.MixX {
			accumulate(row, alpha*beta*state.X[p]*mix[p], state.Key[r])
			accumulate(row, gamma*token.X[p]*mix[p], keys[r])
		}
	}
	state.Key, state.X = keys, token.X

	outputs := make([][]float64, len(queries))
	for r, query := range queries {
		outputs[r] = h.read(state.Matrix, query, token, r)
	}
	if h.MixOut == nil {
		return outputs
	}
	y := make([]float64, len(token.X))
	for r, output := range outputs {
		for p := range y {
			y[p] += output[p] * h.MixOut[r][p]
		}
	}
	return [][]float64{y}
}

// turn adds its bias to each row, and rotates a pair of entries by each angle.
func (h ScanHead) turn(rows, biases [][]float64, angles []float64) [][]float64 {
	turned := make([][]float64, len(rows))
	for r := range rows {
		row := Add(rows[r], biases[r])
		for a, angle := range angles {
			i, j := 2*a, 2*a+1
			if h.Official {
				i, j = a, a+len(row)/2
			}
			sin, cos := math.Sincos(angle)
			row[i], row[j] = row[i]*cos-row[j]*sin, row[i]*sin+row[j]*cos
		}
		turned[r] = row
	}
	return turned
}

// read returns one rank's output, after the norm and the gate.
func (h ScanHead) read(matrix [][]float64, query []float64, token ScanToken, rank int) []float64 {
	output := make([]float64, len(matrix))
	for p, row := range matrix {
		output[p] = Dot(row, query) + h.Skip*token.X[p]*h.MixX[rank][p]
	}
	if h.Norm != nil {
		output = Norm(output, h.Norm, h.Epsilon)
	}
	for p, z := range token.Z {
		gate := z * h.MixZ[rank][p]
		output[p] *= gate * logistic(gate)
	}
	return output
}

// accumulate adds factor · x to sum.
func accumulate(sum []float64, factor float64, x []float64) {
	sum = sum[:len(x)]
	for i, value := range x {
		sum[i] += factor * value
	}
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
