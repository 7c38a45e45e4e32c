// Package testmodel writes checkpoints that are too large to keep, for measurements of loading.
package testmodel

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/internal/half"
)

// Noise returns bf16 values between -1/32 and 1/32.
func Noise(count int) []byte {
	const period = 1<<20 + 1
	random, data := rand.New(rand.NewPCG(1, 2)), make([]byte, 2*count)
	for i := range min(count, period) {
		binary.LittleEndian.PutUint16(data[2*i:], half.F32ToBF16((random.Float32()-0.5)/16))
	}
	for at := 2 * period; at < len(data); at *= 2 {
		copy(data[at:], data[:at])
	}
	return data
}

// Qwen3 is the dimensions of a model whose embedding is tied, and its largest matrix.
type Qwen3 struct{ Layers, Width, MLP, Heads, KeyHeads, HeadWidth, Vocabulary int }

// Write returns a temporary folder with weights of Noise, and no tokenizer.
func (q Qwen3) Write(t testing.TB) string {
	values := Noise(q.Vocabulary * q.Width)
	var tensors []checkpoint.Tensor
	add := func(name string, shape ...int) {
		size := 2
		for _, n := range shape {
			size *= n
		}
		tensors = append(tensors, checkpoint.Tensor{Name: "model." + name + ".weight", DType: checkpoint.BF16, Shape: shape, Data: values[:size]})
	}
	add("embed_tokens", q.Vocabulary, q.Width)
	add("norm", q.Width)
	queries, keys := q.Heads*q.HeadWidth, q.KeyHeads*q.HeadWidth
	for i := range q.Layers {
		for name, shape := range map[string][]int{
			"input_layernorm": {q.Width}, "post_attention_layernorm": {q.Width},
			"self_attn.q_norm": {q.HeadWidth}, "self_attn.k_norm": {q.HeadWidth},
			"self_attn.q_proj": {queries, q.Width}, "self_attn.o_proj": {q.Width, queries},
			"self_attn.k_proj": {keys, q.Width}, "self_attn.v_proj": {keys, q.Width},
			"mlp.gate_proj": {q.MLP, q.Width}, "mlp.up_proj": {q.MLP, q.Width}, "mlp.down_proj": {q.Width, q.MLP},
		} {
			add(fmt.Sprintf("layers.%d.%s", i, name), shape...)
		}
	}

	dir := t.TempDir()
	config := fmt.Appendf(nil, `{"model_type": "qwen3", "num_hidden_layers": %d, "hidden_size": %d, "intermediate_size": %d,
		"num_attention_heads": %d, "num_key_value_heads": %d, "head_dim": %d, "vocab_size": %d, "tie_word_embeddings": true}`,
		q.Layers, q.Width, q.MLP, q.Heads, q.KeyHeads, q.HeadWidth, q.Vocabulary)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600))
	file, err := os.Create(filepath.Join(dir, "model.safetensors"))
	require.NoError(t, err)
	require.NoError(t, checkpoint.WriteSafetensors(file, tensors, nil))
	require.NoError(t, file.Close())
	return dir
}
