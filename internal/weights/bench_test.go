package weights_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/paper"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/internal/weights"
	"github.com/weft/weft/quant"
)

// BenchmarkPlace moves the MLP of a block of the H3 DiT. A paper device copies nothing, which leaves the time of arranging.
func BenchmarkPlace(b *testing.B) {
	for _, backend := range append(testdevice.Backends(), "paper") {
		for _, format := range []quant.Format{quant.Q4TiledP, quant.Affine4} {
			b.Run(backend+"/"+format.String(), func(b *testing.B) {
				device := paper.Open(paper.H100())
				if backend != "paper" {
					device = testdevice.Shared(b, backend)
				}
				benchmarkPlace(b, device, noise(b, format, 28672, 5376), noise(b, format, 5376, 14336))
			})
		}
	}
}

func benchmarkPlace(b *testing.B, device *hal.Device, gateUp, down quant.Matrix) {
	r := rig{TB: b, device: device}
	group, bytes := r.group(gateUp, down), int64(gateUp.Bytes()+down.Bytes())
	b.Run("Load", func(b *testing.B) {
		b.SetBytes(bytes)
		for b.Loop() {
			for _, m := range group {
				require.NoError(b, m.Load(b.Context()))
				m.Unload()
			}
		}
	})
	b.Run("Fill", func(b *testing.B) {
		slot, err := weights.NewSlot([][]*weights.Matrix{group})
		require.NoError(b, err)
		defer slot.Close()
		require.NoError(b, slot.Fill(b.Context(), 0, nil))
		b.SetBytes(bytes)
		for b.Loop() {
			require.NoError(b, slot.Fill(b.Context(), 0, nil))
		}
	})
}
