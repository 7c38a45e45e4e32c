package checkpoint

import (
	"fmt"
	"slices"
	"strings"
)

// Config describes a decoder that weft can run exactly as transformers does.
type Config struct {
	// Architecture is "llama", "qwen3" or "qwen3_5", which also stands for the model_type "qwen3_5_text".
	Architecture string

	Layers       int
	Hidden       int // width of the residual stream
	Intermediate int // width of the gate and of the up projection
	Heads        int // a multiple of KVHeads
	KVHeads      int
	HeadDim      int // even, and not always Hidden/Heads
	Vocab        int
	MaxPositions int
	NormEps      float64

	TiedEmbeddings bool // the embedding is also the output projection
	AttentionBias  bool // the q, k, v and o projections have biases
	MLPBias        bool // the gate, up and down projections have biases
	QKNorm         bool // each head of q and k is normalised before the rotation
	GatedAttention bool // each head of q is followed by a gate for that head's output

	// ZeroCentredNorms tells that a norm's weight w stands for 1 + w, except in a DeltaNet.
	// MLX stores the sum, which [Checkpoint.Config] sees in the tensors and [ParseConfig] cannot.
	ZeroCentredNorms bool

	Rope     Rope
	DeltaNet DeltaNet // zero if the architecture has none

	// BOS is the token that starts a text, or -1, and any token of EOS ends one.
	// As in transformers, they need not lie within the vocabulary.
	BOS int
	EOS []int

	Sampling Sampling
}

// Limits on a config, far above any real model's sizes. They keep the product
// of any two sizes within 64 bits.
const (
	maxLayers    = 1 << 12
	maxHeads     = 1 << 12
	maxHeadDim   = 1 << 12
	maxWidth     = 1 << 24
	maxPositions = 1 << 30
)

func withObject(name string, data []byte, read func(root object)) error {
	root, err := parseObject(data)
	if err == nil {
		read(root)
		err = root.err()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// ParseConfig reads the text of a config.json. Absent keys take the defaults of
// transformers. A model that weft cannot run exactly is ErrUnsupported, and
// nonsense is ErrInvalid; both name the key and its value.
func ParseConfig(data []byte) (Config, error) {
	var config Config
	if err := withObject(configFile, data, func(root object) { config = readConfig(root) }); err != nil {
		return Config{}, err
	}
	return config, nil
}

const supportedArchitectures = `the architectures that weft runs are "llama", "qwen3" and the dense "qwen3_5"`

func readConfig(root object) Config {
	var config Config
	switch root.text("model_type", "") {
	case "llama":
		config = readLlama(root)
	case "qwen3":
		config = readQwen3(root)
	case qwen35, qwen35Text:
		config = readQwen35(root)
	case "":
		root.invalid("model_type", "want the name of an architecture")
	default:
		root.unsupported("model_type", supportedArchitectures)
	}
	return config
}

func readLlama(root object) Config {
	config := Config{
		Architecture: "llama",
		Layers:       32,
		Hidden:       4096,
		Intermediate: 11008,
		Heads:        32,
		Vocab:        32000,
		MaxPositions: 2048,
		NormEps:      1e-6,
		BOS:          1,
		EOS:          []int{2},
		MLPBias:      root.flag("mlp_bias", false),
	}
	config.readPlainDecoder(root, "Llama")

	if root.flag("rope_traditional", false) {
		root.unsupported("rope_traditional", "MLX's rotation of neighbouring values is not supported")
	}
	// Llama has no window of its own, but the cache of transformers applies one.
	window := root.integer("sliding_window", maxPositions, 0, maxPositions)
	if window < config.MaxPositions && root.flag("use_sliding_window", true) {
		root.unsupported("sliding_window", "sliding-window attention is not supported")
	}
	return config
}

func readQwen3(root object) Config {
	config := Config{
		Architecture: "qwen3",
		Layers:       32,
		Hidden:       4096,
		Intermediate: 22016,
		Heads:        32,
		KVHeads:      32,
		HeadDim:      128,
		Vocab:        151936,
		MaxPositions: 32768,
		NormEps:      1e-6,
		BOS:          -1,
		QKNorm:       true,
	}
	if root.is("num_key_value_heads", "null") {
		config.KVHeads = 0
	}
	config.readPlainDecoder(root, "Qwen3")

	// layer_types, if given, overrules the keys from which it would be derived.
	windowed := root.flag("use_sliding_window", false) && !root.is("sliding_window", "null") && !root.has("layer_types")
	if windowed && root.integer("max_window_layers", 28, 0, maxPositions) < config.Layers {
		root.unsupported("use_sliding_window", "sliding-window attention (sliding_window) is not supported")
	}
	return config
}

// readPlainDecoder reads a model of attention alone, which rotates whole heads.
func (c *Config) readPlainDecoder(root object, family string) {
	// The second class has no output head, as embedding models are saved.
	refuseOtherClasses(root, family+"ForCausalLM", family+"Model")
	c.readDecoder(root, "full_attention")
	// These architectures read the partial factor only for a scaled rotation.
	if holder := partialFactorHolder(root); c.Rope.Scaling != "" && holder.number(partialKey, 1, 0, 1) != 1 {
		holder.unsupported(partialKey, "the whole head must be rotated")
	}
}

func refuseOtherClasses(root object, supported ...string) {
	var classes []string
	root.decode("architectures", &classes, "a list of class names")
	isSupported := func(class string) bool {
		return slices.ContainsFunc(supported, func(name string) bool { return strings.EqualFold(name, class) })
	}
	if len(classes) > 0 && !slices.ContainsFunc(classes, isSupported) {
		root.unsupported("architectures", "the supported classes are %s", strings.Join(supported, ", "))
	}
}

// readDecoder replaces the defaults in c by the keys that all architectures
// share. A KVHeads or HeadDim of zero is derived from the other sizes.
func (c *Config) readDecoder(root object, supportedLayers ...string) {
	c.readSizes(root, "num_hidden_layers", "num_key_value_heads")
	c.NormEps = root.number("rms_norm_eps", c.NormEps, 0, 1)
	c.TiedEmbeddings = root.flag("tie_word_embeddings", false)
	c.AttentionBias = root.flag("attention_bias", false)
	c.Rope = readRope(root, c.MaxPositions)
	if root.present("bos_token_id") {
		c.BOS = readBOS(root)
	}
	if root.present("eos_token_id") {
		c.EOS = appendEOS(nil, root, "eos_token_id")
	}

	refuseOtherBlocks(root)
	checkLayerTypes(root, c.Layers, supportedLayers...)
	refuseOtherQuantization(root)
}

// readSizes is told the two keys that transformers and CMF spell differently.
func (c *Config) readSizes(root object, layersKey, kvHeadsKey string) {
	c.Layers = root.integer(layersKey, c.Layers, 1, maxLayers)
	c.Hidden = root.integer("hidden_size", c.Hidden, 1, maxWidth)
	c.Intermediate = root.integer("intermediate_size", c.Intermediate, 1, maxWidth)
	c.Heads = root.integer("num_attention_heads", c.Heads, 1, maxHeads)
	c.KVHeads = root.integer(kvHeadsKey, c.KVHeads, 1, maxHeads)
	c.HeadDim = root.integer("head_dim", c.HeadDim, 1, maxHeadDim)
	c.Vocab = root.integer("vocab_size", c.Vocab, 1, maxWidth)
	c.MaxPositions = root.integer("max_position_embeddings", c.MaxPositions, 1, maxPositions)

	if c.KVHeads == 0 {
		c.KVHeads = c.Heads
	}
	if c.Heads%c.KVHeads != 0 {
		root.invalid(kvHeadsKey, "%d does not divide num_attention_heads, %d", c.KVHeads, c.Heads)
	}
	if c.HeadDim == 0 {
		c.HeadDim = c.Hidden / c.Heads
		if c.Hidden%c.Heads != 0 {
			root.invalid("num_attention_heads", "%d does not divide hidden_size, %d", c.Heads, c.Hidden)
		}
	}
	if c.HeadDim%2 != 0 || c.HeadDim > maxHeadDim {
		root.invalid("head_dim", "heads are %d wide, want an even width up to %d", c.HeadDim, maxHeadDim)
	}
}

// refuseOtherBlocks fails on the keys that make transformers compute something
// other than full causal attention and SwiGLU.
func refuseOtherBlocks(root object) {
	refuseOtherActivation(root, "hidden_act")
	if !root.flag("is_causal", true) {
		root.unsupported("is_causal", "only causal attention is supported")
	}
	if root.has("attention_chunk_size") {
		root.unsupported("attention_chunk_size", "chunked attention is not supported")
	}
	if len(root.child("per_layer_config").values) > 0 {
		root.unsupported("per_layer_config", "all layers must be alike")
	}
}

func refuseOtherActivation(root object, key string) {
	if activation := root.text(key, "silu"); activation != "silu" && activation != "swish" {
		root.unsupported(key, `only "silu" is supported`)
	}
}

func layerTypes(root object) (types []string) {
	root.decode("layer_types", &types, "a list of names")
	return types
}

func refuseOtherLayers(root object, supported ...string) {
	for layer, layerType := range layerTypes(root) {
		if !slices.Contains(supported, layerType) {
			root.unsupported("layer_types", "layer %d is %q, and the supported types are %q", layer, layerType, supported)
			break
		}
	}
}

// checkLayerTypes fails unless layer_types is absent, or has a supported entry for each layer.
func checkLayerTypes(root object, layers int, supported ...string) {
	refuseOtherLayers(root, supported...)
	if count := len(layerTypes(root)); root.has("layer_types") && count != layers {
		root.invalid("layer_types", "it has %d entries, but the model has %d layers", count, layers)
	}
}
