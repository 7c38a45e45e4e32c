package startup

import (
	"os"
	"testing"

	"github.com/weft/weft/internal/testmodel"
)

// modelVariable names a model's folder to load in the place of the random one.
const modelVariable = "WEFT_BENCH_MODEL"

// modelFolder returns a checkpoint with the dimensions of Qwen3-0.6B, which is 1.2 GB of bf16.
func modelFolder(b *testing.B) string {
	if dir := os.Getenv(modelVariable); dir != "" {
		return dir
	}
	return testmodel.Qwen3{Layers: 28, Width: 1024, MLP: 3072, Heads: 16, KeyHeads: 8, HeadWidth: 128, Vocabulary: 151936}.Write(b)
}
