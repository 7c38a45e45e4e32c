package hal_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
)

func TestWriteRoundsAndReadWidens(t *testing.T) {
	r := newRig(t, "cpu")
	values, infinity := []float32{1, -2.5, 1 + 1.0/2048, 1e5, 1 + 3.0/256}, float32(math.Inf(1))
	for _, c := range []struct {
		dtype hal.DType
		bits  []uint16
		wide  []float32
	}{
		{hal.F16, []uint16{0x3c00, 0xc100, 0x3c00, 0x7c00, 0x3c0c}, []float32{1, -2.5, 1, infinity, 1 + 3.0/256}},
		{hal.BF16, []uint16{0x3f80, 0xc020, 0x3f80, 0x47c3, 0x3f82}, []float32{1, -2.5, 1, 99840, 1 + 4.0/256}},
	} {
		x, err := hal.FromSlice(t.Context(), r.device, c.dtype, values, len(values))
		require.NoError(t, err)
		bits, err := hal.Read[uint16](t.Context(), x)
		require.NoError(t, err)
		require.Equal(t, c.bits, bits)
		r.holds(x, c.wide...)
	}
}

func TestTransfersThatAreRefused(t *testing.T) {
	r := newRig(t, "cpu")
	x, halves, foreign := r.tensor(hal.F32, 2, 2), r.tensor(hal.F16, 8), newRig(t, "cpu").tensor(hal.F32, 4)
	for message, record := range map[string]func(*hal.Commands){
		"Upload: the slice has 3 elements":         func(c *hal.Commands) { hal.Upload(c, x, make([]float32, 3)) },
		"Upload: a []uint32 does not hold f32":     func(c *hal.Commands) { hal.Upload(c, x, make([]uint32, 4)) },
		"Upload: the tensor is on another device":  func(c *hal.Commands) { hal.Upload(c, foreign, make([]float32, 4)) },
		"Download: the slice has 0 elements":       func(c *hal.Commands) { hal.Download[float32](c, nil, x) },
		"Download: f32[2 2] has strides [1 2]":     func(c *hal.Commands) { hal.Download(c, make([]float32, 4), x.Transpose(0, 1)) },
		"Copy: cannot copy f16[8] to f32[2 2]":     func(c *hal.Commands) { c.Copy(x, halves) },
		"Copy: the tensor is missing":              func(c *hal.Commands) { c.Copy(x, hal.Tensor{}) },
		"Copy: f16[2] covers bytes 2 to 6 of its":  func(c *hal.Commands) { c.Copy(halves.Slice(0, 4, 6), halves.Slice(0, 1, 3)) },
		"Copy: f16[3] covers bytes 8 to 14 of its": func(c *hal.Commands) { c.Copy(halves.Slice(0, 4, 7), halves.Slice(0, 0, 3)) },
	} {
		cmd := r.device.Commands()
		record(cmd)
		hal.Upload(cmd, hal.Tensor{}, []byte{1}) // a second error does not replace the first
		require.ErrorIs(t, cmd.Err(), hal.ErrInvalid)
		require.ErrorContains(t, cmd.Run(t.Context()), message)
	}

	used := r.device.Memory().Used
	_, err := hal.FromSlice(t.Context(), r.device, hal.F32, make([]float32, 3), 4)
	require.ErrorIs(t, err, hal.ErrInvalid)
	require.Equal(t, used, r.device.Memory().Used)
}

func TestStageReadsTheSlicesForOneRun(t *testing.T) {
	onEachBackend(t, func(r rig) {
		early, late, values := r.floats(0), r.floats(0), []float32{1}
		cmd := r.device.Commands()
		defer cmd.Close()
		hal.Upload(cmd, early, values)
		require.NoError(r, cmd.Stage(r.Context()))
		values[0] = 2
		require.NoError(r, cmd.Stage(r.Context()))
		r.holds(early, 0)

		values[0] = 3
		hal.Upload(cmd, late, values)
		require.NoError(r, cmd.Run(r.Context()))
		r.holds(early, 2)
		r.holds(late, 3)
		require.NoError(r, cmd.Run(r.Context()))
		r.holds(early, 3)
	})
}
