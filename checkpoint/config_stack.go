package checkpoint

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/errs"
)

// StackConfig describes a stack of blocks, which is one component of a pipeline's file.
// The keys that only the caller needs, such as those of the angles, stay in the tensor PREFIX.config_json.
type StackConfig struct {
	Layers int
	Hidden int // width of the residual stream
	// Intermediate is the width of the gate and of the up projection.
	// It is 0 for "moss" and "vvae", where the weights' shapes decide it.
	Intermediate int
	Heads        int // a multiple of KVHeads
	KVHeads      int
	HeadDim      int

	NormEps, QKNormEps float64

	// Pairs is the number of angles that a token must have, or 0 where the caller chooses.
	Pairs int
}

// stackReaders holds, for each stack, the tensor of its config and what reads that.
var stackReaders = map[string]struct {
	source string
	read   func(root object) StackConfig
}{
	"dit":     {"dit.config_json", readDiT},
	"refiner": {"dit.config_json", readRefiner},
	"moss":    {"moss.config_json", readMOSS},
	"te":      {"te.config_json", readTextEncoder},
	"vvae":    {"vvae.config_json", readViT},
}

// StackConfig reads the config of a stack: "dit" or its "refiner", "moss", "te" or "vvae".
// Sizes must be given, and an absent epsilon is the published model's. An error
// names the key, or else the stacks that the checkpoint does have.
func (c *Checkpoint) StackConfig(stack string) (StackConfig, error) {
	if err := c.checkRunnable(); err != nil {
		return StackConfig{}, err
	}
	if _, known := stackReaders[stack]; !known {
		return StackConfig{}, errs.Unsupported("the stack %q is not supported, only %s", stack, strings.Join(knownStacks(), ", "))
	}
	config, err := c.readStack(stack)
	if err != nil || config.Layers > 0 {
		return config, err
	}
	return StackConfig{}, errs.Invalid("the checkpoint has no stack %q (%s is absent, or gives it no blocks); it has %s",
		stack, stackReaders[stack].source, cmp.Or(strings.Join(c.stacks(), ", "), "none"))
}

func knownStacks() []string { return slices.Sorted(maps.Keys(stackReaders)) }

// stacks returns those that have a sound config, and blocks.
func (c *Checkpoint) stacks() (present []string) {
	for _, stack := range knownStacks() {
		if config, err := c.readStack(stack); err == nil && config.Layers > 0 {
			present = append(present, stack)
		}
	}
	return present
}

// readStack returns no layers for a stack that is absent.
func (c *Checkpoint) readStack(stack string) (StackConfig, error) {
	source := stackReaders[stack].source
	if !c.Has(source) {
		return StackConfig{}, nil
	}
	tensor, err := c.Tensor(source)
	if err != nil {
		return StackConfig{}, err
	}
	if tensor.DType != U8 {
		return StackConfig{}, errs.Invalid("tensor %q has dtype %s, want U8", source, tensor.DType)
	}
	return parseStackConfig(stack, tensor.Data)
}

func parseStackConfig(stack string, data []byte) (StackConfig, error) {
	var config StackConfig
	reader := stackReaders[stack]
	if err := withObject(reader.source, data, func(root object) { config = reader.read(root) }); err != nil {
		return StackConfig{}, err
	}
	return config, nil
}

func readDiT(root object) StackConfig {
	config := readDiTBlock(root)
	config.Layers = root.required("num_layers", 0, maxLayers)
	return config
}

func readRefiner(root object) StackConfig {
	config := readDiTBlock(root)
	config.Layers = root.integer("token_refiner_num_layers", 0, 0, maxLayers)
	return config
}

func readDiTBlock(root object) StackConfig {
	config := StackConfig{
		Hidden:       root.required("hidden_size", 1, maxWidth),
		Intermediate: root.required("ffn_hidden_size", 1, maxWidth),
		Heads:        root.required("num_attention_heads", 1, maxHeads),
		HeadDim:      root.required("attention_head_dim", 1, maxHeadDim),
		NormEps:      root.number("norm_eps", 1e-5, 0, 1),
		QKNormEps:    root.number("qk_norm_eps", 1e-5, 0, 1),
	}
	config.KVHeads = config.Heads
	return config
}

func readMOSS(root object) StackConfig {
	config := StackConfig{
		Layers:    root.required("num_layers", 0, maxLayers),
		Hidden:    root.required("dim", 1, maxWidth),
		Heads:     root.required("num_heads", 1, maxHeads),
		NormEps:   1e-6,
		QKNormEps: 1e-6,
	}
	config.KVHeads, config.HeadDim = config.Heads, config.Hidden/config.Heads
	config.Pairs = config.HeadDim / 2
	if 2*config.Pairs*config.Heads != config.Hidden {
		root.invalid("num_heads", "it does not divide dim, %d, into heads of an even width", config.Hidden)
	}
	return config
}

func readTextEncoder(root object) StackConfig {
	config := StackConfig{
		Layers:       root.required("num_hidden_layers", 0, maxLayers),
		Hidden:       root.required("hidden_size", 1, maxWidth),
		Intermediate: root.required("intermediate_size", 1, maxWidth),
		Heads:        root.required("num_attention_heads", 1, maxHeads),
		HeadDim:      root.required("head_dim", 1, maxHeadDim),
		NormEps:      root.number("rms_norm_eps", 1e-6, 0, 1),
	}
	config.KVHeads = root.integer("num_key_value_heads", config.Heads, 1, maxHeads)
	config.QKNormEps, config.Pairs = config.NormEps, config.HeadDim/2
	if config.Heads%config.KVHeads != 0 {
		root.invalid("num_key_value_heads", "it does not divide num_attention_heads, %d", config.Heads)
	}
	if config.HeadDim%2 != 0 {
		root.invalid("head_dim", "want an even width")
	}
	refuseOtherBlocks(root)
	// The layer_types are not counted, since an encoder may be the first layers of a longer model.
	refuseOtherLayers(root, "full_attention")
	return config
}

func readViT(root object) StackConfig {
	config := StackConfig{
		Layers:  root.required("num_layers", 0, maxLayers),
		Hidden:  root.required("dim", 1, maxWidth),
		Heads:   root.required("heads", 1, maxHeads),
		HeadDim: root.required("dim_head", 1, maxHeadDim),
		NormEps: root.number("eps", 1e-5, 0, 1),
	}
	config.KVHeads, config.QKNormEps = config.Heads, config.NormEps
	return config
}

// required is integer for a key that must be there. A failure returns low.
func (o object) required(key string, low, high int) int {
	if !o.has(key) {
		o.invalid(key, "want an integer from %d to %d", low, high)
	}
	return o.integer(key, low, low, high)
}
