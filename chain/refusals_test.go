package chain_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/kernels"
)

func TestABadInputIsNamed(t *testing.T) {
	const sequences, tokens = 2, 5
	r := newRig(t, onCPU(t), cases.DiT(layers(2)), chain.Options{})
	width, nan := r.chain.Width(), float32(math.NaN())
	type call struct {
		x []float32
		chain.Input
	}
	shared := func(c *call, length int) { c.Modulation, c.Tables, c.Index = make([]float32, length), nil, nil }
	for _, bad := range []struct {
		name, names string
		spoil       func(c *call)
	}{
		{"no rows", `\bx\b`, func(c *call) { c.x = nil }},
		{"part of a row", `\bx\b`, func(c *call) { c.x = c.x[1:] }},
		{"NaN in x", `\bx\b`, func(c *call) { c.x[len(c.x)-1] = nan }},
		{"infinity in x", `\bx\b`, func(c *call) { c.x[0] = float32(math.Inf(-1)) }},
		{"negative sequences", "Sequences", func(c *call) { c.Sequences = -1 }},
		{"unequal sequences", "Sequences", func(c *call) { c.Sequences = 3 }},
		{"more sequences than rows", "Sequences", func(c *call) { c.Sequences = math.MaxInt }},
		{"ragged angles", "Angles", func(c *call) { c.Angles = c.Angles[1:] }},
		{"more pairs than a head has", "Angles", func(c *call) { c.Angles = make([]float32, tokens*33) }},
		{"NaN in the angles", "Angles", func(c *call) { c.Angles[3] = nan }},
		{"short modulation", "Modulation", func(c *call) { shared(c, 5*width) }},
		{"two modulations", "Modulation", func(c *call) { shared(c, 12*width) }},
		{"NaN in the modulation", "Modulation", func(c *call) { shared(c, 6*width); c.Modulation[9] = nan }},
		{"modulation and tables", "Modulation.*Tables|Tables.*Modulation", func(c *call) { c.Modulation = make([]float32, 6*width) }},
		{"tables without an index", "Index", func(c *call) { c.Index = nil }},
		{"an index without tables", "Tables", func(c *call) { c.Tables = nil }},
		{"too few tables", "Tables", func(c *call) { c.Tables = c.Tables[1:] }},
		{"too many tables", "Tables", func(c *call) { c.Tables = append(c.Tables, c.Tables[0]) }},
		{"no first table", `Tables\[0\]`, func(c *call) { c.Tables[0] = nil }},
		{"a ragged table", `Tables\[1\]`, func(c *call) { c.Tables[1] = c.Tables[1][width:] }},
		{"unequal tables", `Tables\[1\]`, func(c *call) { c.Tables[1] = c.Tables[1][6*width:] }},
		{"NaN in a table", `Tables\[1\]`, func(c *call) { c.Tables[1][int(c.Index[0])*6*width] = nan }},
		{"an index for one sequence", "Index", func(c *call) { c.Index = c.Index[:tokens] }},
		{"an index past the tables", `Index\[7\]`, func(c *call) { c.Index[7] = 3 }},
		{"the largest index", `Index\[7\]`, func(c *call) { c.Index[7] = math.MaxUint32 }},
		{"a block past the last", "Skip", func(c *call) { c.Skip = []int{2} }},
		{"every block", "Skip", func(c *call) { c.Skip = []int{1, 0, 1} }},
		{"a negative block", "Skip", func(c *call) { c.Skip = []int{-1} }},
	} {
		t.Run(bad.name, func(t *testing.T) {
			var c call
			c.x, c.Input = r.stack.Input(sequences, tokens)
			bad.spoil(&c)
			assert.Regexp(t, bad.names, rig{t, r.stack, r.chain}.refuse(hal.ErrInvalid, c.x, c.Input).Error())
		})
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := r.chain.Run(cancelled, make([]float32, width), chain.Input{})
	assert.ErrorIs(t, err, context.Canceled)
	_, report := r.checkRandom(sequences, tokens)
	assert.Equal(t, chain.DefaultGuards(), report.Guards, "a bad input widens no guard")
}

func TestBadOptionsAreNamed(t *testing.T) {
	stack := newStack(t, onCPU(t), cases.DiT(layers(1)), nil)
	for names, options := range map[string]chain.Options{
		`Placement.*-1`:        {Placement: -1},
		`Placement.*4`:         {Placement: chain.Streamed + 1},
		`SubmissionWork.*-1`:   {SubmissionWork: -1},
		`SubmissionWork.* NaN`: {SubmissionWork: math.NaN()},
		`Norm.*15`:             {Guards: &chain.Guards{Norm: 15}},
		`QKV.*-1`:              {Guards: &chain.Guards{QKV: -1}},
		`MLP.*99`:              {Guards: &chain.Guards{MLP: 99}},
	} {
		_, err := chain.New(onCPU(t), stack.Blocks, options)
		require.ErrorIs(t, err, hal.ErrInvalid, names)
		assert.Regexp(t, names, err.Error())
	}
	rigOf(t, onCPU(t), stack, chain.Options{SubmissionWork: math.Inf(1)}).checkRandom(1, 3)
}

func TestABadDescriptionIsNamed(t *testing.T) {
	device := onCPU(t)
	other := newStack(t, device, oddViT(), nil).Blocks[0]
	otherMixer := other.Mixer.(chain.Attention)
	elsewhere := newStack(t, withBudget(t, "cpu", 0), cases.ViT(layers(1)), nil).Blocks[0]
	for _, bad := range []struct {
		name, names string
		spoil       func(b *chain.Block, a *chain.Attention)
	}{
		{"no QKV", "QKV", func(_ *chain.Block, a *chain.Attention) { a.QKV.Weights = nil }},
		{"no Out", "Out", func(_ *chain.Block, a *chain.Attention) { a.Out.Weights = nil }},
		{"no GateUp", "GateUp", func(b *chain.Block, _ *chain.Attention) { b.MLP.GateUp.Weights = nil }},
		{"no Down", "Down", func(b *chain.Block, _ *chain.Attention) { b.MLP.Down.Weights = nil }},
		{"another Out", "Out", func(_ *chain.Block, a *chain.Attention) { a.Out = otherMixer.Out }},
		{"a mixer of another width", "QKV", func(_ *chain.Block, a *chain.Attention) { *a = otherMixer }},
		{"an MLP of another width", "GateUp|Down", func(b *chain.Block, _ *chain.Attention) { b.MLP = other.MLP }},
		{"no heads", "Heads", func(_ *chain.Block, a *chain.Attention) { a.Heads = 0 }},
		{"heads that do not divide", "KeyHeads", func(_ *chain.Block, a *chain.Attention) {
			a.Heads, a.KeyHeads, a.HeadWidth, a.Interleaved = 10, 7, 16, false
		}},
		{"interleaved groups", "Interleaved", func(_ *chain.Block, a *chain.Attention) { a.Heads, a.KeyHeads = 4, 1 }},
		{"a short MixerNorm", "MixerNorm", func(b *chain.Block, _ *chain.Attention) { b.MixerNorm = other.MixerNorm }},
		{"a short MLPNorm", "MLPNorm", func(b *chain.Block, _ *chain.Attention) { b.MLPNorm = other.MLPNorm }},
		{"a negative epsilon", "MLPNorm", func(b *chain.Block, _ *chain.Attention) { b.MLPNorm.Epsilon = -1 }},
		{"a short MixerScale", "MixerScale", func(b *chain.Block, _ *chain.Attention) { b.MixerScale = other.MixerScale }},
		{"a short MLPScale", "MLPScale", func(b *chain.Block, _ *chain.Attention) { b.MLPScale = other.MLPScale }},
		{"a short QNorm", "QNorm", func(_ *chain.Block, a *chain.Attention) { a.QNorm = &other.MLPNorm }},
		{"a short KNorm", "KNorm", func(_ *chain.Block, a *chain.Attention) { a.KNorm = &other.MLPNorm }},
		{"a short bias of QKV", "QKV.*[Bb]ias", func(_ *chain.Block, a *chain.Attention) { a.QKV.Bias = a.Out.Bias }},
		{"a long bias of Out", "Out.*[Bb]ias", func(_ *chain.Block, a *chain.Attention) { a.Out.Bias = a.QKV.Bias }},
		{"a short bias of GateUp", "GateUp.*[Bb]ias", func(b *chain.Block, _ *chain.Attention) { b.MLP.GateUp.Bias = b.MLPScale }},
		{"a long bias of Down", "Down.*[Bb]ias", func(b *chain.Block, _ *chain.Attention) { b.MLP.Down.Bias = b.MLP.GateUp.Bias }},
		{"weights of another device", "device", func(b *chain.Block, _ *chain.Attention) { b.MLP.Down.Weights = elsewhere.MLP.Down.Weights }},
		{"a vector of another device", "device", func(b *chain.Block, _ *chain.Attention) { b.MLPScale = elsewhere.MLPScale }},
		{"planned weights used twice", "used twice", func(b *chain.Block, a *chain.Attention) { b.MLP.Down = a.Out }},
	} {
		t.Run(bad.name, func(t *testing.T) {
			stack := newStack(t, device, cases.ViT(layers(2)), nil)
			good := stack.Blocks[1]
			attention := good.Mixer.(chain.Attention)
			bad.spoil(&stack.Blocks[1], &attention)
			stack.Blocks[1].Mixer = attention
			_, err := chain.New(device, stack.Blocks, chain.Options{})
			require.ErrorIs(t, err, hal.ErrInvalid)
			assert.Regexp(t, "block 1.*("+bad.names+")", err.Error())

			stack.Blocks[1] = good
			rigOf(t, device, stack, chain.Options{}) // the refusal has kept no weights
		})
	}
}

func TestMissingPartsAreErrors(t *testing.T) {
	_, err := chain.New(nil, newStack(t, onCPU(t), cases.DiT(layers(1)), nil).Blocks, chain.Options{})
	assert.ErrorContains(t, err, "device")
	_, err = chain.New(onCPU(t), nil, chain.Options{})
	assert.ErrorContains(t, err, "no blocks")
	_, err = chain.New(onCPU(t), chain.Stack{{}}, chain.Options{})
	assert.ErrorContains(t, err, "Mixer")

	for _, c := range []*chain.Chain{nil, {}} {
		_, err = c.Run(t.Context(), []float32{1}, chain.Input{})
		assert.ErrorIs(t, err, hal.ErrInvalid)
		c.Release()
		assert.NoError(t, c.Close())
	}
}

func TestAHeadPastTheWidestIsUnsupported(t *testing.T) {
	d := layers(1)
	d.HeadWidth = 2 * kernels.MaxHeadWidth
	_, err := chain.New(onCPU(t), newStack(t, onCPU(t), cases.DiT(d), nil).Blocks, chain.Options{})
	assert.ErrorIs(t, err, hal.ErrUnsupported)
	assert.ErrorContains(t, err, "width")
}
