package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

// builder moves a checkpoint's tensors to a device as blocks. After its first error it does nothing.
type builder struct {
	ctx      context.Context
	device   *hal.Device
	files    *checkpoint.Checkpoint
	config   checkpoint.Config
	origin   string // of the config, for messages; "" is config.json
	quantize quant.Format
	plans    bool // leaves the matrices in their file, for a chain to place

	owned []io.Closer
	used  []string // names of tensors
	err   error
}

// module is a linear layer's name and its number of outputs.
type module struct {
	name string
	rows int
}

func (b *builder) decoder() chain.Decoder {
	c := b.config
	if b.checkHeadWidth("head_dim"); b.err != nil {
		return chain.Decoder{}
	}
	d := chain.Decoder{Device: b.device, Rotary: rotary(c), MaxPositions: c.MaxPositions}
	// Embedding models are often saved bare: without the prefix, and without an output head.
	prefix, bare := "model.", b.files.Has("embed_tokens.weight")
	if bare {
		prefix = ""
	}
	embedding, head := module{prefix + "embed_tokens", c.Vocab}, module{"lm_head", c.Vocab}
	d.Embedding = b.weights(c.Hidden, embedding)
	for i := 0; i < c.Layers && b.err == nil; i++ {
		d.Blocks = append(d.Blocks, b.block(fmt.Sprintf("%slayers.%d.", prefix, i)))
	}
	d.Norm = b.norm(prefix+"norm", c.Hidden)
	if c.TiedEmbeddings && !b.differs(head, embedding) {
		d.Head = d.Embedding
	} else if !bare || b.files.Has(head.name+".weight") {
		d.Head = b.weights(c.Hidden, head)
	}
	return d
}

func (b *builder) configName() string { return cmp.Or(b.origin, "config.json") }

func (b *builder) checkHeadWidth(key string) {
	if width := b.config.HeadDim; width > kernels.MaxHeadWidth {
		b.err = errs.Unsupported("%s: %s is %d, and the most that weft runs is %d", b.configName(), key, width, kernels.MaxHeadWidth)
	}
}

// differs reports whether a module is stored with other weights than its twin. transformers then does not tie them.
func (b *builder) differs(m, twin module) bool {
	if b.err != nil || !b.files.Has(m.name+".weight") {
		return false
	}
	return !reflect.DeepEqual(b.matrix(m, b.config.Hidden), b.matrix(twin, b.config.Hidden))
}

func rotary(c checkpoint.Config) kernels.Rotary {
	frequencies := kernels.NewRotary(c.HeadDim/2, c.Rope.Theta)
	switch rope := c.Rope; rope.Scaling {
	case "linear":
		return frequencies.ScaleLinear(rope.Factor)
	case "llama3":
		return frequencies.ScaleLlama3(rope.Factor, rope.LowFreqFactor, rope.HighFreqFactor, rope.OriginalMaxPositions)
	}
	return frequencies
}

func (b *builder) block(prefix string) chain.Block {
	c, mlp := b.config, prefix+"mlp."
	return chain.Block{
		MixerNorm: b.norm(prefix+"input_layernorm", c.Hidden),
		Mixer:     b.attention(prefix + "self_attn."),
		MLPNorm:   b.norm(prefix+"post_attention_layernorm", c.Hidden),
		MLP: chain.MLP{
			GateUp: b.linear(c.Hidden, c.MLPBias, module{mlp + "gate_proj", c.Intermediate}, module{mlp + "up_proj", c.Intermediate}),
			Down:   b.linear(c.Intermediate, c.MLPBias, module{mlp + "down_proj", c.Hidden}),
		},
	}
}

func (b *builder) attention(prefix string) chain.Attention {
	c := b.config
	queries, keys := c.Heads*c.HeadDim, c.KVHeads*c.HeadDim
	a := chain.Attention{
		QKV: b.linear(c.Hidden, c.AttentionBias,
			module{prefix + "q_proj", queries}, module{prefix + "k_proj", keys}, module{prefix + "v_proj", keys}),
		Out:   b.linear(queries, c.AttentionBias, module{prefix + "o_proj", c.Hidden}),
		Heads: c.Heads, KeyHeads: c.KVHeads, HeadWidth: c.HeadDim, Causal: true,
	}
	if c.QKNorm {
		a.QNorm, a.KNorm = new(b.norm(prefix+"q_norm", c.HeadDim)), new(b.norm(prefix+"k_norm", c.HeadDim))
	}
	return a
}

func (b *builder) norm(module string, width int) kernels.NormOptions {
	return b.normOf(module+".weight", width)
}

func (b *builder) normOf(tensor string, width int) kernels.NormOptions {
	return kernels.NormOptions{Weight: b.vector(b.values(tensor, width)), Epsilon: float32(b.config.NormEps)}
}

// linear stacks modules with the same inputs into one projection.
func (b *builder) linear(cols int, biased bool, modules ...module) chain.Linear {
	linear := chain.Linear{Weights: b.weights(cols, modules...)}
	if biased {
		var bias []float32
		for _, m := range modules {
			bias = append(bias, b.values(m.name+".bias", m.rows)...)
		}
		linear.Bias = b.vector(bias)
	}
	return linear
}

func (b *builder) weights(cols int, modules ...module) *kernels.Weights {
	var matrices []quant.Matrix
	for _, m := range modules {
		matrices = append(matrices, b.matrix(m, cols))
	}
	if b.err != nil {
		return nil
	}
	var w *kernels.Weights
	switch {
	case b.plans:
		sources := make([]kernels.Source, len(modules))
		for i, m := range modules {
			sources[i].Matrix = matrices[i]
			sources[i].File, sources[i].Offset = b.files.Locate(m.name + ".weight")
		}
		w, b.err = kernels.PlanWeights(b.ctx, b.device, sources...)
	case b.converts(cols):
		w, b.err = kernels.NewWeightsAs(b.ctx, b.device, b.quantize, matrices...)
	default:
		w, b.err = kernels.NewWeights(b.ctx, b.device, matrices...)
	}
	if b.err != nil {
		b.err = fmt.Errorf("%s: %w", modules[0].name, b.err)
	}
	b.owned = append(b.owned, w)
	return w
}

// converts holds for an invalid format too, which the upload then refuses.
func (b *builder) converts(cols int) bool {
	return b.quantize != 0 && cols%max(b.quantize.Group(), 1) == 0
}

func (b *builder) matrix(m module, cols int) quant.Matrix {
	matrix, err := b.files.Matrix(m.name)
	if err == nil && (matrix.Rows != m.rows || matrix.Cols != cols) {
		err = errs.Invalid("%s.weight is [%d %d], and %s makes it [%d %d]", m.name, matrix.Rows, matrix.Cols, b.configName(), m.rows, cols)
	}
	b.used = append(b.used, m.name+".weight")
	b.err = cmp.Or(b.err, err)
	return matrix
}

func (b *builder) values(name string, length int) (values []float32) {
	tensor, err := b.files.Tensor(name)
	if err == nil && !isVector(tensor.Shape, length) {
		err = errs.Invalid("%s is %v, and %s makes it [%d]", name, tensor.Shape, b.configName(), length)
	}
	b.used = append(b.used, name)
	if err == nil {
		values, err = tensor.Float32s()
	}
	b.err = cmp.Or(b.err, err)
	return values
}

// isVector allows axes of 1 in front, with which a vector is often stored for broadcasting.
func isVector(shape []int, length int) bool {
	for len(shape) > 1 && shape[0] == 1 {
		shape = shape[1:]
	}
	return slices.Equal(shape, []int{length})
}

func (b *builder) vector(values []float32) (t hal.Tensor) {
	if b.err == nil {
		t, b.err = hal.FromSlice(b.ctx, b.device, hal.F32, values, len(values))
		b.owned = append(b.owned, t)
	}
	return t
}
