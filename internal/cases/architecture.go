package cases

import "github.com/weft/weft/quant"

// Dimensions is the sizes of a stack of blocks.
type Dimensions struct {
	Layers, Width, MLPWidth    int
	Heads, KeyHeads, HeadWidth int
	Vocabulary                 int    // of a decoder
	Hybrid                     Hybrid // optional
}

// Hybrid gives attention to only the last of every Interval blocks, and to the others a DeltaNet of these sizes.
type Hybrid struct {
	Interval                                   int
	KeyHeads, ValueHeads, KeyWidth, ValueWidth int
}

// Architecture describes a stack with random weights, and the inputs that it takes.
type Architecture struct {
	Dimensions
	// Formats holds those that the matrices take in turn. Without any, all are Affine4.
	Formats []quant.Format
	// Separate makes q, k, v, the gate and the up projection a matrix each.
	Separate bool

	HeadNorm            HeadNorm
	Causal, Interleaved bool
	Gated               bool
	UpFirst, Situ       bool
	Biased, LayerScales bool

	Pairs      int // of a head, that turn
	Modulation Modulation
	Swell      Swell
}

// HeadNorm is the kind of norm on each head of q and k.
type HeadNorm int

// The kinds of HeadNorm.
const (
	WeightedNorm HeadNorm = iota
	WeightlessNorm
	NoNorm
)

// Swell makes one block's activations larger at the sites of a guard, by a factor
// that the matrix after them takes back. 0 means 1.
type Swell struct {
	Block          int
	Norm, QKV, MLP float64
}

var mixedFormats = []quant.Format{quant.Q4TiledP, quant.Q8TwoField, quant.Q8Row}

// DiT is the diffusion transformer of MiniMax-H3.
func DiT(d Dimensions) Architecture {
	return Architecture{Dimensions: d, Formats: mixedFormats[:1], Pairs: d.HeadWidth * 3 / 8, Modulation: 3}
}

// MOSS is the transformer of MOSS-Image.
func MOSS(d Dimensions) Architecture {
	return Architecture{
		Dimensions: d, Formats: mixedFormats, Separate: true,
		UpFirst: true, Situ: true, Pairs: d.HeadWidth / 2, Modulation: SharedVector,
	}
}

// Encoder is the text encoder of MiniMax-H3. Unlike the others, it has half as many key heads as the dimensions say.
func Encoder(d Dimensions) Architecture {
	d.KeyHeads = max(d.KeyHeads/2, 1)
	return Architecture{Dimensions: d, Formats: mixedFormats[:1], Separate: true, Causal: true, Pairs: d.HeadWidth / 2}
}

// ViT is the decoder of MiniMax-H3's VAE.
func ViT(d Dimensions) Architecture {
	return Architecture{
		Dimensions: d, Formats: mixedFormats,
		HeadNorm: WeightlessNorm, Interleaved: true, Biased: true, LayerScales: true, Pairs: d.HeadWidth * 3 / 8,
	}
}

// Qwen is the blocks of Qwen3, or those of Qwen3.5 if the dimensions are a hybrid's.
func Qwen(d Dimensions) Architecture {
	if d.Hybrid.Interval > 0 {
		return Architecture{Dimensions: d, Causal: true, Gated: true, Pairs: d.HeadWidth / 8}
	}
	return Architecture{Dimensions: d, Causal: true, Pairs: d.HeadWidth / 2}
}
