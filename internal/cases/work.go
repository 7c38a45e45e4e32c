package cases

import (
	"cmp"

	"github.com/weft/weft/quant"
)

// Work is the least that any implementation of a subject has to do.
type Work struct {
	// Bytes counts each input and each output once.
	Bytes float64
	// Operations counts a multiply-add as two. Element and row kernels have none that matter.
	Operations float64
	// OnMatrixUnits tells that the operations are those of matrix products. A recurrence counts in f32, token by token.
	OnMatrixUnits bool
}

// computing is a Problem whose operations can take longer than its bytes.
type computing interface{ arithmetic() Work }

// work returns that of the problem that has been built once.
func (r *rig) work(problem Problem) (w Work) {
	if c, ok := problem.(computing); ok {
		w = c.arithmetic()
	}
	w.Bytes = float64(r.inputBytes)
	for _, out := range r.outputs {
		w.Bytes += product(out.length(), out.dtype.Size())
	}
	return w
}

func product(factors ...int) float64 {
	result := 1.0
	for _, factor := range factors {
		result *= float64(factor)
	}
	return result
}

func (p MatMul) arithmetic() Work {
	return Work{Operations: 2 * product(p.M, p.N, p.K), OnMatrixUnits: true}
}

// Each visible key takes a product with the query, and one with its value.
func (p Attention) arithmetic() Work {
	w := Work{OnMatrixUnits: true}
	for sequence := range p.sequences() {
		for query := range p.Queries {
			w.Operations += 4 * product(p.visibleKeys(sequence, query), p.Heads, p.Width)
		}
	}
	return w
}

// Each rank writes an element of the state, and reads it.
func (p Scan) arithmetic() Work {
	return Work{Operations: 4 * product(cmp.Or(p.Batch, 1), p.Tokens, p.Heads, p.Rank, p.P, p.N)}
}

// deltaOperations is those of a token on an element of the state: it decays, is read, is written and is read again.
const deltaOperations = 7

func (p Delta) arithmetic() Work {
	return Work{Operations: deltaOperations * product(cmp.Or(p.Sequences, 1), p.Tokens, p.Heads, p.KeyWidth, p.Width)}
}

// work returns that of all the blocks' matrices and mixers on a sequence. Its activations could stay in a cache.
func (a Architecture) work(tokens int) Work {
	queries, keys, h := a.Heads*a.HeadWidth, a.KeyHeads*a.HeadWidth, a.Hybrid
	attentions, projected := a.Layers, 2*queries+2*keys
	if a.Gated {
		projected += queries
	}
	if h.Interval > 0 {
		attentions /= h.Interval
	}
	deltaNets, deltaProjected := a.Layers-attentions, 2*h.KeyHeads*h.KeyWidth+h.ValueHeads*(3*h.ValueWidth+2)
	weights := product(a.Width, 3*a.Layers*a.MLPWidth+attentions*projected+deltaNets*deltaProjected)

	attention := Attention{Queries: tokens, Keys: tokens, Heads: a.Heads, Width: a.HeadWidth, Causal: a.Causal}.arithmetic()
	delta := Delta{Tokens: tokens, Heads: h.ValueHeads, KeyWidth: h.KeyWidth, Width: h.ValueWidth}.arithmetic()
	return Work{
		Bytes:         weights * a.bytesPerWeight(),
		Operations:    2*weights*float64(tokens) + float64(attentions)*attention.Operations + float64(deltaNets)*delta.Operations,
		OnMatrixUnits: true,
	}
}

// bytesPerWeight includes the scales of groups, and is the mean over the formats.
func (a Architecture) bytesPerWeight() float64 {
	formats, bits := a.Formats, 0.0
	if len(formats) == 0 {
		formats = []quant.Format{quant.Affine4}
	}
	for _, format := range formats {
		groupBits := 2 * format.ScaleFormat().Bits()
		if format == quant.Q4TiledP {
			groupBits = 5
		}
		bits += float64(format.Bits()) + float64(groupBits)/float64(format.Group())
	}
	return bits / 8 / float64(len(formats))
}

func (c Chain) work() Work {
	a := c.Architecture
	w := a.work(c.Tokens)
	w.Bytes = w.Bytes/float64(a.Layers) + 2*4*product(c.Sequences, c.Tokens, a.Width)
	w.Operations *= float64(c.Sequences) / float64(a.Layers)
	return w
}

// work leaves out the cache, which is short. The head takes only the last token.
func (c Decoding) work() Work {
	a := Qwen(c.Dimensions)
	w, head := a.work(max(c.Prompt, 1)), product(a.Vocabulary, a.Width)
	w.Bytes += head * a.bytesPerWeight()
	w.Operations += 2 * head
	return w
}
