package chain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/hal/cpu"
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/hal/haltest"
	"github.com/weft/weft/internal/paper"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

func TestAnIntegratedGPUTakesAPromptInLongPieces(t *testing.T) {
	const side = 512
	adapters, err := cpu.Adapters()
	require.NoError(t, err)
	opened, err := adapters[0].Open()
	require.NoError(t, err)
	defer opened.Close()
	likeApples := haltest.Wrap(t, opened, func(caps *hal.Capabilities) { *caps = paper.Apple() })
	device := hal.NewDevice(hal.Info{Kind: driver.Integrated}, likeApples, hal.Config{})
	defer device.Close()
	w, err := kernels.NewWeights(t.Context(), device, quant.Matrix{Format: quant.F16, Rows: side, Cols: side, Data: make([]byte, 2*side*side)})
	require.NoError(t, err)
	// That is as much work as in the MLPs of a model of 7 billion weights.
	block := Block{Mixer: DeltaNet{}, MLP: MLP{GateUp: Linear{Weights: w}, Down: Linear{Weights: w}}}
	d := Decoder{Device: device, Blocks: slices.Repeat(Stack{block}, 10_000)}
	assert.Equal(t, 256, d.workload().pieceTokens(0, nothing))
}
