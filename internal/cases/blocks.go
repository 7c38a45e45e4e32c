package cases

import (
	"cmp"
	"math"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

// The epsilons differ, and the heads' is large enough to matter.
const normEpsilon, headEpsilon = 1e-6, 1.0 / 32

// Store makes weights of matrices that lie one below the other.
type Store func(matrices ...quant.Matrix) (*kernels.Weights, error)

// blockMaker makes the random blocks of an architecture. Each method also writes its result's twin in float64.
type blockMaker struct {
	*rig
	Architecture
	store    Store
	matrices int // made so far
}

func (m *blockMaker) stack(twin *reference.Stack) (stack chain.Stack) {
	*twin = reference.Stack{
		Blocks: make([]reference.Block, m.Layers), Heads: m.Heads, KeyHeads: m.KeyHeads, HeadWidth: m.HeadWidth,
		Epsilon: normEpsilon, Causal: m.Causal, Interleaved: m.Interleaved, Gated: m.Gated, UpFirst: m.UpFirst, Situ: m.Situ,
	}
	if m.HeadNorm != NoNorm {
		twin.HeadEpsilon = headEpsilon
	}
	for i := 0; i < m.Layers && m.err == nil; i++ {
		var swell Swell
		if i == m.Swell.Block {
			swell = m.Swell
		}
		mixer := m.attention
		if interval := m.Hybrid.Interval; interval > 0 && (i+1)%interval != 0 {
			mixer = m.deltaNet
		}
		stack = append(stack, m.block(&twin.Blocks[i], mixer, swell))
	}
	return stack
}

// mixerMaker makes a mixer whose input and whose heads are larger than usual by two factors.
type mixerMaker func(twin *reference.Block, normed, heads float64) chain.Mixer

func (m *blockMaker) block(twin *reference.Block, mixer mixerMaker, swell Swell) chain.Block {
	normed, qkv, middle := cmp.Or(swell.Norm, 1), cmp.Or(swell.QKV, 1), cmp.Or(swell.MLP, 1)
	return chain.Block{
		MixerNorm:  m.norm(&twin.MixerNorm, normed),
		Mixer:      mixer(twin, normed, qkv),
		MixerScale: m.optionalVector(&twin.MixerScale, m.LayerScales, m.Width),
		MLPNorm:    m.norm(&twin.MLPNorm, normed),
		MLP: chain.MLP{
			GateUp:  m.linear(&twin.GateUp, math.Sqrt(middle)/normed, m.Width, m.MLPWidth, m.MLPWidth),
			Down:    m.linear(&twin.Down, 1/middle, m.MLPWidth, m.Width),
			UpFirst: m.UpFirst, Situ: m.Situ,
		},
		MLPScale: m.optionalVector(&twin.MLPScale, m.LayerScales, m.Width),
	}
}

func (m *blockMaker) attention(twin *reference.Block, normed, heads float64) chain.Mixer {
	queries, keys := m.Heads*m.HeadWidth, m.KeyHeads*m.HeadWidth
	withGates := queries
	if m.Gated {
		withGates *= 2
	}
	return chain.Attention{
		QKV:   m.linear(&twin.QKV, heads/normed, m.Width, withGates, keys, keys),
		Out:   m.linear(&twin.Out, 1/heads, queries, m.Width),
		Heads: m.Heads, KeyHeads: m.KeyHeads, HeadWidth: m.HeadWidth,
		QNorm: m.headNorm(&twin.QNorm), KNorm: m.headNorm(&twin.KNorm),
		Causal: m.Causal, Interleaved: m.Interleaved, Gated: m.Gated,
	}
}

// deltaNet's first head remembers for a thousand tokens, and its last for hardly one.
func (m *blockMaker) deltaNet(twin *reference.Block, normed, heads float64) chain.Mixer {
	const taps, slowest, fastest = 4, -7.0, 2.5
	h := m.Hybrid
	values := h.ValueHeads * h.ValueWidth
	channels := 2*h.KeyHeads*h.KeyWidth + values
	filters, rates := m.normal(hal.F32, 0.5, channels, taps), m.normal(hal.F32, 0.1, h.ValueHeads)
	for i, jitter := range rates.values {
		rates.set(i, slowest+(fastest-slowest)*float64(i)/float64(max(h.ValueHeads-1, 1))+float64(jitter))
	}
	d := &reference.DeltaNet{
		KeyHeads: h.KeyHeads, ValueHeads: h.ValueHeads, KeyWidth: h.KeyWidth, ValueWidth: h.ValueWidth,
		Taps: widened(filters.values, taps), LogRate: rates.row(0), Epsilon: normEpsilon,
	}
	twin.DeltaNet = d
	return chain.DeltaNet{
		In:       m.linear(&twin.QKV, 1/normed, m.Width, channels, values, h.ValueHeads, h.ValueHeads),
		Out:      m.linear(&twin.Out, 1/heads, values, m.Width),
		Taps:     m.input(filters, View{}),
		Weights:  kernels.DeltaWeights{LogRate: m.input(rates, View{}), StepBias: m.vector(&d.StepBias, 0, 0.5, h.ValueHeads)},
		Norm:     kernels.NormOptions{Weight: m.vector(&d.Norm, heads, 0.2*heads, h.ValueWidth), Epsilon: normEpsilon},
		KeyHeads: h.KeyHeads, ValueHeads: h.ValueHeads, KeyWidth: h.KeyWidth, ValueWidth: h.ValueWidth,
	}
}

// linear returns a projection whose outputs are about gain times its inputs. Its parts have the same columns.
func (m *blockMaker) linear(twin *reference.Matrix, gain float64, cols int, parts ...int) chain.Linear {
	for _, rows := range parts {
		twin.Rows += rows
	}
	if !m.Separate {
		parts = []int{twin.Rows}
	}
	matrices, partRows := make([]quant.Matrix, len(parts)), make([]weightRows, len(parts))
	for i, rows := range parts {
		matrices[i], partRows[i] = m.matrix(Matrix{N: rows, K: cols, Format: m.nextFormat(), Size: gain / math.Sqrt(float64(cols))})
	}
	twin.AppendRow = func(to []float64, row int) []float64 {
		part := 0
		for ; row >= parts[part]; part++ {
			row -= parts[part]
		}
		return partRows[part](to, row)
	}
	w, err := m.store(matrices...)
	m.keep(w, err)
	return chain.Linear{Weights: w, Bias: m.optionalVector(&twin.Bias, m.Biased, twin.Rows)}
}

func (m *blockMaker) nextFormat() quant.Format {
	if len(m.Formats) == 0 {
		return quant.Affine4
	}
	m.matrices++
	return m.Formats[(m.matrices-1)%len(m.Formats)]
}

func (m *blockMaker) norm(twin *[]float64, gain float64) kernels.NormOptions {
	return kernels.NormOptions{Weight: m.vector(twin, gain, 0.2*gain, m.Width), Epsilon: normEpsilon}
}

func (m *blockMaker) headNorm(twin *[]float64) *kernels.NormOptions {
	switch m.HeadNorm {
	case NoNorm:
		return nil
	case WeightlessNorm:
		return &kernels.NormOptions{Epsilon: headEpsilon}
	}
	return &kernels.NormOptions{Weight: m.vector(twin, 1, 0.2, m.HeadWidth), Epsilon: headEpsilon}
}

func (m *blockMaker) optionalVector(twin *[]float64, wanted bool, length int) hal.Tensor {
	if !wanted {
		return hal.Tensor{}
	}
	return m.vector(twin, 0, 0.5, length)
}

func (m *blockMaker) vector(twin *[]float64, mean, deviation float64, length int) hal.Tensor {
	vector := m.normal(hal.F32, deviation, length)
	for i, value := range vector.values {
		vector.set(i, mean+float64(value))
	}
	*twin = vector.row(0)
	return m.input(vector, View{})
}
