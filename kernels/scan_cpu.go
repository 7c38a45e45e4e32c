package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

// scanView is a tensor of [B, L, ...] as the CPU reads it.
type scanView struct {
	values  []float32
	strides []int // of a sequence, a token, a head and a column
	rank    int   // the stride
}

func (v scanView) index(at scanPlace, rank, column int) int {
	return at.sequence*v.strides[0] + at.token*v.strides[1] + at.head*v.strides[2] + column*v.strides[3] + rank*v.rank
}

func (v scanView) at(at scanPlace, rank, column int) float32 {
	return v.values[v.index(at, rank, column)]
}

type scanPlace struct{ sequence, token, head int }

// hostScan is a scan's tensors on the host.
type hostScan struct {
	scan
	c, b, x, z, y, logDecay, step, trap, angle   scanView
	cBias, bBias, mixX, mixZ, mixOut, skip, norm []float32
	phase                                        []uint32
	matrix, key, lastX                           []float32
}

func (s scan) onHost(host hal.Host) {
	dense := func(t hal.Tensor) []float32 { return float32sOf(host, t) }
	view := func(t hal.Tensor) scanView { return scanView{dense(t), placeStrides(t), rankStride(t)} }
	perHead := func(t hal.Tensor) scanView { return scanView{dense(t), append(headStrides(t, 1), 0), 0} }
	h := &hostScan{
		scan: s, c: view(s.C), b: view(s.B), x: view(s.X), z: view(s.Z), y: view(s.y), angle: view(s.Angle),
		logDecay: perHead(s.LogDecay), step: perHead(s.Step), trap: perHead(s.Trap),
		cBias: dense(s.CBias), bBias: dense(s.BBias), mixX: dense(s.MixX), mixZ: dense(s.MixZ), mixOut: dense(s.MixOut),
		skip: dense(s.Skip), norm: dense(s.Norm),
		phase: uint32sOf(host, s.State.Phase), matrix: dense(s.State.Matrix), key: dense(s.State.Key), lastX: dense(s.State.X),
	}
	sequences, shape := s.sequences(), s.shape(1)
	host.Parallel(len(sequences)*shape.Heads, func(from, to int) {
		for unit := from; unit < to; unit++ {
			r := sequences[unit/shape.Heads]
			walker := h.newWalker(shape, r.sequence, unit%shape.Heads)
			for token := range r.tokens {
				walker.advance(scanPlace{r.sequence, r.first + token, walker.head})
			}
		}
	})
}

// headWalker takes one head of one sequence from token to token. Its state is the caller's, if there is one.
type headWalker struct {
	*hostScan
	size ScanShape
	head int

	phases        []uint32
	state, prevX  []float32
	prevKeys      [][]float32
	queries, keys [][]float32
	outputs       [][]float32
}

func (h *hostScan) newWalker(size ScanShape, sequence, head int) *headWalker {
	unit := sequence*size.Heads + head
	w := &headWalker{
		hostScan: h, size: size, head: head, phases: rowOrZeros(h.phase, unit, size.Angles),
		state: rowOrZeros(h.matrix, unit, size.HeadWidth*size.StateWidth), prevX: rowOrZeros(h.lastX, unit, size.HeadWidth),
	}
	for rank := range size.Rank {
		w.prevKeys = append(w.prevKeys, rowOrZeros(h.key, (sequence*size.Rank+rank)*size.Heads+head, size.StateWidth))
		w.queries, w.keys = append(w.queries, make([]float32, size.StateWidth)), append(w.keys, make([]float32, size.StateWidth))
		w.outputs = append(w.outputs, make([]float32, size.HeadWidth))
	}
	return w
}

func rowOrZeros[T any](table []T, row, width int) []T {
	if table == nil {
		return make([]T, width)
	}
	return table[row*width:][:width]
}

// perRank returns this head's row of a weight of shape [H, R, width].
func (w *headWalker) perRank(weight []float32, rank, width int) []float32 {
	return weight[(w.head*w.size.Rank+rank)*width:][:width]
}

func (w *headWalker) advance(at scanPlace) {
	width, step, logit := w.size.StateWidth, w.step.at(at, 0, 0), w.trap.at(at, 0, 0)
	decay := float32(math.Exp(float64(w.logDecay.at(at, 0, 0))))
	gamma, beta := step*sigmoid(logit), step*sigmoid(-logit)
	w.loadQueriesAndKeys(at, step)

	for row := range w.size.HeadWidth {
		state, x := w.state[row*width:][:width], w.x.at(at, 0, row)
		scaleRow(state, state, decay, nil)
		for rank, key := range w.keys {
			mix := w.perRank(w.mixX, rank, w.size.HeadWidth)[row]
			previous, current, prevKey := decay*beta*w.prevX[row]*mix, gamma*x*mix, w.prevKeys[rank][:len(key)]
			for column, entry := range key {
				state[column] += previous*prevKey[column] + current*entry
			}
		}
		for rank, query := range w.queries {
			w.outputs[rank][row] = dot(state, query)
			if w.skip != nil {
				w.outputs[rank][row] += w.skip[w.head] * x * w.perRank(w.mixX, rank, w.size.HeadWidth)[row]
			}
		}
		w.prevX[row] = x
	}
	for rank, key := range w.keys {
		copy(w.prevKeys[rank], key)
	}
	w.writeOutput(at)
}

func (w *headWalker) loadQueriesAndKeys(at scanPlace, step float32) {
	width := w.size.StateWidth
	group := scanPlace{at.sequence, at.token, at.head / (w.size.Heads / w.groups())}
	for rank := range w.size.Rank {
		cBias, bBias := w.perRank(w.cBias, rank, width), w.perRank(w.bBias, rank, width)
		for column := range width {
			w.queries[rank][column] = w.c.at(group, rank, column) + cBias[column]
			w.keys[rank][column] = w.b.at(group, rank, column) + bBias[column]
		}
	}
	for pair := range w.phases {
		turns, i, j := float64(w.angle.at(at, 0, pair))/(2*math.Pi), 2*pair, 2*pair+1
		if w.Convention == OfficialMamba {
			turns, i, j = math.Tanh(float64(w.angle.at(at, 0, pair)))/2, pair, pair+width/2
		}
		sin, cos := advancePhase(&w.phases[pair], turns*float64(step))
		for rank := range w.size.Rank {
			for _, u := range [][]float32{w.queries[rank], w.keys[rank]} {
				u[i], u[j] = u[i]*cos-u[j]*sin, u[i]*sin+u[j]*cos
			}
		}
	}
}

// advancePhase adds turns to a phase, and returns its sine and cosine. They are NaN if the turns are not finite.
func advancePhase(phase *uint32, turns float64) (sin, cos float32) {
	const unitsPerTurn = 1 << 32
	_, fraction := math.Modf(turns)
	if math.IsNaN(fraction) {
		return nan(), nan()
	}
	*phase += uint32(int64(math.Round(fraction * unitsPerTurn)))
	s, c := math.Sincos(float64(*phase) * (2 * math.Pi / unitsPerTurn))
	return float32(s), float32(c)
}

func (w *headWalker) writeOutput(at scanPlace) {
	width := w.size.HeadWidth
	if w.norm != nil {
		for _, output := range w.outputs {
			scaleRow(output, output, inverseRMS(output, w.Epsilon), w.norm[w.head*width:][:width])
		}
	}
	for row := range width {
		var total float32
		for rank, output := range w.outputs {
			value := output[row]
			if w.z.values != nil {
				gate := w.z.at(at, 0, row) * w.perRank(w.mixZ, rank, width)[row]
				value *= gate * sigmoid(gate)
			}
			if w.mixOut != nil {
				total += value * w.perRank(w.mixOut, rank, width)[row]
				value = total
			}
			w.y.values[w.y.index(at, rank, row)] = value
		}
	}
}
