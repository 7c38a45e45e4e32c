package startup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/internal/testmodel"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/model"
	"github.com/weft/weft/quant"
)

// BenchmarkUpload puts each way of filling a device's memory beside the speed of the bus.
func BenchmarkUpload(b *testing.B) {
	const rows, cols = 24576, 8192 // few enough for the pool
	data := testmodel.Noise(rows * cols)
	for _, backend := range testdevice.Backends() {
		b.Run(backend, func(b *testing.B) {
			device := testdevice.Shared(b, backend)
			b.Run("bus", func(b *testing.B) { benchmarkBus(b, device, data[:len(data)/2]) })
			b.Run("Write", func(b *testing.B) { benchmarkWrite(b, device, data) })
			b.Run("FromFile", func(b *testing.B) { benchmarkFromFile(b, device, data) })
			for _, format := range []quant.Format{quant.F16, quant.BF16, quant.Affine4, quant.Q4TiledP} {
				b.Run("NewWeights/"+format.String(), func(b *testing.B) {
					benchmarkNewWeights(b, device, quant.Matrix{Format: quant.BF16, Rows: rows, Cols: cols, Data: data}, format)
				})
			}
			b.Run("Load", func(b *testing.B) { benchmarkLoad(b, device) })
		})
	}
}

// repeat leaves out a first run, which allocates what the others find in the device's pool.
func repeat(b *testing.B, bytes int, upload func()) {
	upload()
	b.SetBytes(int64(bytes))
	for b.Loop() {
		upload()
	}
}

// benchmarkBus times only the device's copy, from staging memory that is already filled.
func benchmarkBus(b *testing.B, device *hal.Device, data []byte) {
	cmd := device.Commands()
	defer cmd.Close()
	hal.Upload(cmd, cmd.Scratch(hal.U8, len(data)), data)
	require.NoError(b, cmd.Run(b.Context()))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		b.StopTimer()
		require.NoError(b, cmd.Stage(b.Context()))
		b.StartTimer()
		require.NoError(b, cmd.Run(b.Context()))
	}
}

func benchmarkWrite(b *testing.B, device *hal.Device, data []byte) {
	tensor, err := device.NewTensor(hal.U8, len(data))
	require.NoError(b, err)
	defer tensor.Close()
	repeat(b, len(data), func() { require.NoError(b, hal.Write(b.Context(), tensor, data)) })
}

func benchmarkFromFile(b *testing.B, device *hal.Device, data []byte) {
	file, err := os.Create(filepath.Join(b.TempDir(), "data"))
	require.NoError(b, err)
	defer file.Close()
	_, err = file.Write(data)
	require.NoError(b, err)
	repeat(b, len(data), func() {
		tensor, err := hal.FromFile(b.Context(), device, file, 0, len(data))
		require.NoError(b, err)
		tensor.Close()
	})
}

func benchmarkNewWeights(b *testing.B, device *hal.Device, source quant.Matrix, format quant.Format) {
	matrix, err := quant.Convert(source, format)
	require.NoError(b, err)
	repeat(b, matrix.Bytes(), func() {
		weights, err := kernels.NewWeights(b.Context(), device, matrix)
		require.NoError(b, err)
		weights.Close()
	})
}

// benchmarkLoad reads from the page cache, and allocates all its memory anew each time.
func benchmarkLoad(b *testing.B, device *hal.Device) {
	dir, before := modelFolder(b), device.Memory().Used
	device.Trim()
	for b.Loop() {
		loaded, err := model.Load(b.Context(), device, dir, model.LoadOptions{})
		require.NoError(b, err)
		b.StopTimer()
		b.SetBytes(int64(device.Memory().Used - before))
		loaded.Close()
		device.Trim()
		b.StartTimer()
	}
}
