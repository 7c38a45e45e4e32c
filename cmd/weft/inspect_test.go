package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/internal/cmftest"
)

func pipelineFile() cmftest.File {
	return cmftest.File{Tensors: []checkpoint.Tensor{
		{Name: "dit.fc.weight", DType: "q2tp", Shape: []int{64, 128}, Data: make([]byte, 2496)},
		cmftest.Text("dit.config_json", "{}"),
		checkpoint.Float32Tensor("odd\n\x1b[2J", []int{3}, []float32{1, 2, 3}),
	}}
}

func inspectJSON(t *testing.T, args ...string) (found inspection) {
	require.NoError(t, json.Unmarshal([]byte(succeeds(t, append([]string{"inspect", "--json"}, args...)...).stdout), &found))
	return found
}

func TestInspectPrintsATable(t *testing.T) {
	paths := pipelineFile().WriteShards(t, 2)
	assert.Equal(t, `tensor           dtype  shape     bytes
dit.config_json  U8     [2]       2
dit.fc.weight    q2tp   [64 128]  2496
"odd\n\x1b[2J"   F32    [3]       12

format      cmf
files       `+paths[0]+`
            `+paths[1]+`
tensors     3
parameters  8195
size        2.5 KiB
            2.4 KiB of q2tp
            12 B of F32
            2 B of U8
hashes      verified
`, succeeds(t, "inspect", "--verify", "--backend", "none is opened", paths[1]).stdout)
}

func TestInspectListsTheStacksThatApplyTakes(t *testing.T) {
	for _, stack := range []string{"refiner", "te"} {
		assert.Equal(t, []string{stack}, inspectJSON(t, testdata+"/chains/"+stack+".cmf").Stacks)
	}
	assert.Regexp(t, `\nstacks +te\n`, succeeds(t, "inspect", testdata+"/chains/te.cmf").stdout)
}

func TestInspectPrintsJSON(t *testing.T) {
	content := pipelineFile()
	content.Tensors, content.Header = content.Tensors[:1], map[string]any{"arch": map[string]string{"arch_name": "gemma3"}}
	var found map[string]any
	require.NoError(t, json.Unmarshal([]byte(succeeds(t, "inspect", "--json", content.Write(t)).stdout), &found))
	assert.Contains(t, found["refusal"], `arch.arch_name is "gemma3"`)
	assert.Len(t, found["files"], 1)
	delete(found, "refusal")
	delete(found, "files")
	rest, err := json.Marshal(found)
	require.NoError(t, err)
	assert.JSONEq(t, `{"format": "cmf", "architecture": "gemma3", "parameters": 8192, "bytes": 2496,
		"dtypes": {"q2tp": {"parameters": 8192, "bytes": 2496}},
		"tensors": [{"name": "dit.fc.weight", "dtype": "q2tp", "shape": [64, 128], "bytes": 2496}]}`, string(rest))
}

func TestInspectCountsTheSameWeightsInEveryForm(t *testing.T) {
	const layer = 64*(512+256+256+512) + 3*64*128 + 2*64 + 2*128
	folder, converted := inspectJSON(t, "--verify", testdata+"/checkpoints/qwen3"), inspectJSON(t, testdata+"/cmf/qwen3/model.cmf")
	for _, found := range []inspection{folder, converted} {
		assert.Equal(t, 2*layer+2*320*64+64, found.Parameters)
		assert.Equal(t, "qwen3", found.Architecture)
		assert.Empty(t, found.Refusal)
	}
	assert.Len(t, folder.Files, 3)
	assert.Equal(t, "none", folder.Hashes)

	// Without its config, MLX's packing cannot be seen through.
	packed, lone := inspectJSON(t, testdata+"/checkpoints/mlx_mixed"), inspectJSON(t, testdata+"/checkpoints/mlx_mixed/model.safetensors")
	assert.Equal(t, packed.Tensors, lone.Tensors)
	assert.Equal(t, 128*(128+64+64+128)+3*128*96+2*101*128+3*128+2*32, packed.Parameters)
	assert.Equal(t, lone.DTypes[checkpoint.U32].Bytes/4, lone.DTypes[checkpoint.U32].Parameters)
}

func TestInspectDescribesAHybrid(t *testing.T) {
	original, converted := inspectJSON(t, testdata+"/checkpoints/qwen3_5"), inspectJSON(t, testdata+"/mlx/qwen3_5")
	assert.Equal(t, converted.Parameters, original.Parameters-original.Unused.Parameters, "mlx-lm drops the vision tower")
	assert.Zero(t, converted.Unused)
	assert.Regexp(t, `\nunused +[\d.]+ KiB for vision`, succeeds(t, "inspect", testdata+"/checkpoints/qwen3_5").stdout)
	for _, path := range []string{"/checkpoints/qwen3_5_text", "/mlx/qwen3_5_text", "/cmf/qwen3_5_text/model.cmf"} {
		assert.Regexp(t, `\nlayers +1 of attention, 3 of DeltaNet\n`, succeeds(t, "inspect", testdata+path).stdout)
	}
}

func TestInspectFailures(t *testing.T) {
	path, file := pipelineFile().Write(t), pipelineFile().Bytes(t)
	file[4096] ^= 1
	require.NoError(t, os.WriteFile(path, file, 0o600))
	succeeds(t, "inspect", path)
	r := runWith(t.Context(), strings.NewReader(""), "inspect", "--verify", path)
	assert.Equal(t, exitFailed, r.status)
	assert.Regexp(t, `hashes +damaged\n$`, r.stdout)
	assert.Contains(t, r.stderr, `the hash is wrong for tensor "dit.fc.weight"`)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, exitInterrupted, runWith(ctx, strings.NewReader(""), "inspect", "--verify", path).status)

	require.NoError(t, os.Truncate(path, 5000))
	fails(t, "incomplete download", "inspect", path)
	fails(t, "inspect takes one PATH", "inspect")
}
