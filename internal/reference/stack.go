package reference

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/parallel"
)

// Matrix is weights that are decoded a row at a time.
type Matrix struct {
	Rows int
	// AppendRow is called from several goroutines.
	AppendRow func(to []float64, row int) []float64
	Bias      []float64 // optional
}

// Row returns the weights of one output.
func (m Matrix) Row(row int) []float64 { return m.AppendRow(nil, row) }

// Apply returns the product of the matrix with each token, plus the bias.
func (m Matrix) Apply(tokens [][]float64) [][]float64 {
	out := make([][]float64, len(tokens))
	for t := range out {
		out[t] = make([]float64, m.Rows)
		copy(out[t], m.Bias)
	}
	const rowsAtOnce = 32
	parallel.Ranges(m.Rows, rowsAtOnce, func(from, to int) {
		var row []float64
		for o := from; o < to; o++ {
			row = m.AppendRow(row[:0], o)
			t := 0
			for ; t+4 <= len(tokens); t += 4 {
				for i, sum := range fourDots(row, tokens[t:]) {
					out[t+i][o] += sum
				}
			}
			for ; t < len(tokens); t++ {
				out[t][o] += Dot(tokens[t], row)
			}
		}
	})
	return out
}

// fourDots is Dot of a row with each of the first four tokens. Their sums do not wait for each other.
func fourDots(row []float64, tokens [][]float64) [4]float64 {
	a, b, c, d := tokens[0][:len(row)], tokens[1][:len(row)], tokens[2][:len(row)], tokens[3][:len(row)]
	var sumA, sumB, sumC, sumD float64
	for i, weight := range row {
		sumA, sumB, sumC, sumD = sumA+weight*a[i], sumB+weight*b[i], sumC+weight*c[i], sumD+weight*d[i]
	}
	return [...]float64{sumA, sumB, sumC, sumD}
}

// Stack is transformer blocks of one design.
type Stack struct {
	Blocks                     []Block
	Heads, KeyHeads, HeadWidth int
	Epsilon                    float64
	HeadEpsilon                float64 // of the norms of q and k; 0 means that there are none
	Causal                     bool
	Interleaved                bool // QKV's rows are [heads, 3, width]
	Gated                      bool // each query head is followed by its gate
	UpFirst, Situ              bool
	// Cached returns what a cache gives back of a key or a value. Without it they stay exact.
	Cached func(head []float64) []float64
}

// Block holds one block's weights, of which any vector may be nil.
// QKV and GateUp are their parts' rows, one below the other.
type Block struct {
	MixerNorm, MLPNorm, QNorm, KNorm []float64
	MixerScale, MLPScale             []float64
	QKV, Out, GateUp, Down           Matrix
	// DeltaNet, if there is one, takes the place of attention between QKV and Out.
	DeltaNet *DeltaNet
}

// Pass is what a stack needs besides the residual stream. All of it is optional.
type Pass struct {
	// Sequences is the number of independent sequences, of one length, that the rows are.
	Sequences int
	// Angles returns those of a sequence's token.
	Angles func(token int) []float64
	// Modulation returns a shift, a scale and a gate for attention, and then three for the MLP.
	Modulation func(block, row int) []float64
	// Skip holds the blocks to leave out.
	Skip []int
	// Repeats holds the number of equal tokens that each of a sequence's tokens stands for. It excludes Causal.
	Repeats []int
	// Observe sees the activations at "attn-in", "qkv", "attn-out", "mlp-in" and "mlp-mid".
	Observe func(site string, block int, rows [][]float64)
}

// Run returns the residual stream after the blocks.
func (s Stack) Run(x [][]float64, pass Pass) [][]float64 {
	for i, b := range s.Blocks {
		if slices.Contains(pass.Skip, i) {
			continue
		}
		at := func(site string, rows [][]float64) [][]float64 {
			if pass.Observe != nil {
				pass.Observe(site, i, rows)
			}
			return rows
		}
		chunk := func(row, chunk int) []float64 {
			if pass.Modulation == nil {
				return nil
			}
			return pass.Modulation(i, row)[chunk*len(x[row]):][:len(x[row])]
		}
		normed := func(weight []float64, shift, scale int) [][]float64 {
			return eachRow(x, func(row int, values []float64) []float64 {
				return Modulate(Norm(values, weight, s.Epsilon), chunk(row, scale), chunk(row, shift))
			})
		}
		added := func(branch [][]float64, layerScale []float64, gate int) [][]float64 {
			return eachRow(x, func(row int, values []float64) []float64 {
				return Residual(values, branch[row], nil, layerScale, chunk(row, gate))
			})
		}

		qkv := b.QKV.Apply(at("attn-in", normed(b.MixerNorm, 0, 1)))
		mix := func(sequence [][]float64) [][]float64 { return s.attend(b, sequence, pass) }
		if b.DeltaNet != nil {
			mix = b.DeltaNet.Mix
		} else {
			at("qkv", qkv)
		}
		var mixed [][]float64
		for sequence := range slices.Chunk(qkv, len(x)/max(pass.Sequences, 1)) {
			mixed = append(mixed, mix(sequence)...)
		}
		x = added(b.Out.Apply(at("attn-out", mixed)), b.MixerScale, 2)

		gateUp := b.GateUp.Apply(at("mlp-in", normed(b.MLPNorm, 3, 4)))
		x = added(b.Down.Apply(at("mlp-mid", eachRow(gateUp, s.activate))), b.MLPScale, 5)
	}
	return x
}

func (s Stack) attend(b Block, qkv [][]float64, pass Pass) [][]float64 {
	head := func(token, h int) []float64 { return qkv[token][h*s.HeadWidth:][:s.HeadWidth] }
	turned := func(token, h int, weight []float64) []float64 {
		values := head(token, h)
		if s.HeadEpsilon > 0 {
			values = Norm(values, weight, s.HeadEpsilon)
		}
		if pass.Angles != nil {
			values = Rotate(values, pass.Angles(token))
		}
		return values
	}
	cached := s.Cached
	if cached == nil {
		cached = slices.Clone
	}
	out := eachRow(qkv, func(int, []float64) []float64 { return make([]float64, s.Heads*s.HeadWidth) })
	parallel.For(s.Heads, func(h int) {
		q, k, v := s.places(h)
		var keys, values [][]float64
		for t := range qkv {
			repeats := 1
			if pass.Repeats != nil {
				repeats = pass.Repeats[t]
			}
			keys = append(keys, slices.Repeat([][]float64{cached(turned(t, k, b.KNorm))}, repeats)...)
			values = append(values, slices.Repeat([][]float64{cached(head(t, v))}, repeats)...)
		}
		for t := range qkv {
			visible := keys
			if s.Causal {
				visible = keys[:t+1]
			}
			mixed := Attend(turned(t, q, b.QNorm), visible, values, 1/math.Sqrt(float64(s.HeadWidth)))
			if s.Gated {
				mixed = SigmoidGate(mixed, head(t, q+1))
			}
			copy(out[t][h*s.HeadWidth:], mixed)
		}
	})
	return out
}

// places returns which of a token's heads are a query, its key and its value.
func (s Stack) places(query int) (q, k, v int) {
	if s.Interleaved {
		return 3 * query, 3*query + 1, 3*query + 2
	}
	perQuery := 1
	if s.Gated {
		perQuery = 2
	}
	k = perQuery*s.Heads + query/(s.Heads/s.KeyHeads)
	return perQuery * query, k, k + s.KeyHeads
}

func (s Stack) activate(_ int, both []float64) []float64 {
	gate, up := both[:len(both)/2], both[len(both)/2:]
	if s.UpFirst {
		gate, up = up, gate
	}
	if s.Situ {
		return Situ(gate, up)
	}
	return SwiGLU(gate, up)
}

func eachRow(x [][]float64, change func(row int, values []float64) []float64) [][]float64 {
	out := make([][]float64, len(x))
	for row, values := range x {
		out[row] = change(row, values)
	}
	return out
}
