package checkpoint

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// neutralArch holds the keys of a header's arch with which cortiq computes
// something other than a plain decoder, each with the value, beside null, that
// changes nothing. Keys that matter only to types of layer that weft lacks are not here.
var neutralArch = map[string]any{
	"hidden_act": "silu", "embed_multiplier": 1.0, "logit_multiplier": 1.0,
	"final_logit_softcapping": nil, "head_clusters": nil,

	"local_partial_rotary_factor": 1.0, "global_partial_rotary_factor": 1.0,
	"yarn": nil, "rope_freq_factors": nil, "rope_local_base_freq": nil, "no_rope_layers": nil,

	"attention_heads_per_layer": nil, "kv_heads_per_layer": nil, "num_global_kv_heads": nil,
	"v_head_dim": nil, "global_head_dim": nil, "query_pre_attn_scalar": nil, "attn_logit_softcapping": nil,
	"sliding_window": nil, "sliding_window_pattern": nil,
	"attention_sink": false, "attn_v_norm": false, "qk_norm_after_rope": false,

	"num_loops": 1.0, "loop_final_norm": false,
	"moe": nil, "mla": nil, "g3n": nil, "qwen4_exp": nil, "deepseek_v41": nil,
	"anchor_core": nil, "block_diffusion": nil, "prism_hadamard": nil,
}

// neutralInPlainArch holds the like keys that Qwen3.5 alone may change.
var neutralInPlainArch = map[string]any{"norm_style": "qwen", partialKey: 1.0}

// requiredArch holds the keys that have no default.
var requiredArch = []string{
	"num_layers", "hidden_size", "intermediate_size", "num_attention_heads", "num_kv_heads",
	"head_dim", "vocab_size", "max_position_embeddings", "rms_norm_eps",
}

func (m *cmfModel) config() (Config, error) {
	var config Config
	err := m.withHeader(func(header object) {
		if !header.has("arch") {
			header.invalid("arch", "the file does not describe a language model")
		}
		config = readArch(header.child("arch"))
		tokens := header.child("tokenizer_config")
		config.BOS, config.EOS = readBOS(tokens), appendEOS(nil, tokens, "eos_token_ids")
		config.Sampling = recordedSampling(header)
	})
	if err != nil {
		return Config{}, err
	}
	// The header is silent on these, and cortiq too goes by the tensors.
	config.AttentionBias = m.layersHave(".self_attn.", "_proj.bias")
	config.MLPBias = m.layersHave(".mlp.", "_proj.bias")
	config.QKNorm = config.Architecture != "llama" || m.layersHave(".self_attn.", "_norm.weight")
	return config, nil
}

func readArch(arch object) Config {
	config := Config{
		Architecture:   arch.text("arch_name", ""),
		Heads:          1, // until read, so that nothing divides by zero
		NormEps:        arch.number("rms_norm_eps", 0, 0, 1),
		TiedEmbeddings: arch.flag("tie_word_embeddings", false),
		Rope:           Rope{Theta: arch.number("rope_theta", 10000, minRopeValue, maxRopeValue)},
	}
	hybrid := config.Architecture == qwen35 || config.Architecture == qwen35Text
	if name := config.Architecture; name != "llama" && name != "qwen3" && !hybrid {
		arch.unsupported("arch_name", supportedArchitectures)
	}
	for _, key := range requiredArch {
		if !arch.has(key) {
			arch.invalid(key, "a language model needs it")
		}
	}
	config.readSizes(arch, "num_layers", "num_kv_heads")
	if hybrid {
		config.readHybridArch(arch)
	} else {
		checkLayerTypes(arch, config.Layers, "FullAttention")
		refuseChanges(arch, neutralInPlainArch)
	}
	refuseChanges(arch, neutralArch)
	return config
}

func (c *Config) readHybridArch(arch object) {
	c.Architecture, c.GatedAttention, c.DeltaNet = qwen35, true, defaultDeltaNet
	checkLayerTypes(arch, c.Layers, "FullAttention", "LinearAttention")
	c.DeltaNet.read(arch, "LinearAttention")
	c.readRotatedWidth(arch, 1)
	refuseChanges(arch.child("linear_core"), map[string]any{"kind": "gated_delta_net"})

	style := arch.text("norm_style", "qwen")
	if c.ZeroCentredNorms = style == "gemma"; !c.ZeroCentredNorms && style != "qwen" {
		arch.unsupported("norm_style", `only "qwen" and "gemma" are supported`)
	}
}

// refuseChanges fails on a key that is neither null nor has its neutral value.
func refuseChanges(o object, neutral map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(neutral)) {
		var value any
		o.decode(key, &value, "a value")
		if value != nil && value != neutral[key] {
			want, _ := json.Marshal(neutral[key])
			o.unsupported(key, "only %s is supported", want)
		}
	}
}

// recordedSampling reads what `cortiq convert --sampling` leaves in the
// provenance. That is free-form, so whatever else is there is not an error.
func recordedSampling(header object) Sampling {
	header.failure = new(error)
	recorded := header.child("provenance").child("sampling")
	if sampling := readSampling(recorded); len(recorded.values) > 0 && header.err() == nil {
		return sampling
	}
	return Sampling{}
}

// layersHave reports whether any layer of the decoder has a tensor of some kind.
func (m *cmfModel) layersHave(module, suffix string) bool {
	for name := range m.fileOf {
		if strings.HasPrefix(name, "model.layers.") && strings.Contains(name, module) && strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}
