package startup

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

// modelVariable names a model's folder to load in the place of the random one.
const modelVariable = "WEFT_BENCH_MODEL"

// noise returns bf16 values between -1/32 and 1/32.
func noise(count int) []byte {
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

// modelFolder returns a checkpoint with the dimensions of Qwen3-0.6B: 1.2 GB of random bf16, and no tokenizer.
func modelFolder(b *testing.B) string {
	if dir := os.Getenv(modelVariable); dir != "" {
		return dir
	}
	const layers, width, mlp, heads, keyHeads, headWidth, vocabulary = 28, 1024, 3072, 16, 8, 128, 151936
	values := noise(vocabulary * width)
	var tensors []checkpoint.Tensor
	add := func(name string, shape ...int) {
		size := 2
		for _, n := range shape {
			size *= n
		}
		tensors = append(tensors, checkpoint.Tensor{Name: "model." + name + ".weight", DType: checkpoint.BF16, Shape: shape, Data: values[:size]})
	}
	add("embed_tokens", vocabulary, width)
	add("norm", width)
	for i := range layers {
		for name, shape := range map[string][]int{
			"input_layernorm": {width}, "post_attention_layernorm": {width},
			"self_attn.q_norm": {headWidth}, "self_attn.k_norm": {headWidth},
			"self_attn.q_proj": {heads * headWidth, width}, "self_attn.o_proj": {width, heads * headWidth},
			"self_attn.k_proj": {keyHeads * headWidth, width}, "self_attn.v_proj": {keyHeads * headWidth, width},
			"mlp.gate_proj": {mlp, width}, "mlp.up_proj": {mlp, width}, "mlp.down_proj": {width, mlp},
		} {
			add(fmt.Sprintf("layers.%d.%s", i, name), shape...)
		}
	}

	dir := b.TempDir()
	config := fmt.Appendf(nil, `{"model_type": "qwen3", "num_hidden_layers": %d, "hidden_size": %d, "intermediate_size": %d,
		"num_attention_heads": %d, "num_key_value_heads": %d, "head_dim": %d, "vocab_size": %d, "tie_word_embeddings": true}`,
		layers, width, mlp, heads, keyHeads, headWidth, vocabulary)
	require.NoError(b, os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600))
	file, err := os.Create(filepath.Join(dir, "model.safetensors"))
	require.NoError(b, err)
	require.NoError(b, checkpoint.WriteSafetensors(file, tensors, nil))
	require.NoError(b, file.Close())
	return dir
}
