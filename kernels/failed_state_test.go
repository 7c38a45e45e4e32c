package kernels_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/kernels"
)

// Only the cpu backend runs a Go kernel, whose panic is the failure here.
func TestNothingResumesFromFailedWork(t *testing.T) {
	m := maker{t, testdevice.Shared(t, "cpu")}
	run := func(record func(*hal.Commands)) error {
		cmd := m.device.Commands()
		defer cmd.Close()
		record(cmd)
		return cmd.Run(t.Context())
	}
	conv, delta, scan := kernels.ConvOptions{State: m.f32(3, 8)}, m.delta(1, 1, 1, 8), m.emptyScan(smallScan, 1)
	delta.Position = m.integers(1)
	for name, step := range map[string]struct {
		state  hal.Tensor
		record func(*hal.Commands)
	}{
		"CausalConv": {conv.State, func(c *hal.Commands) { kernels.CausalConv(c, m.f32(1, 8), m.f32(1, 8), m.f32(8, 4), conv) }},
		"GatedDelta": {delta.State, delta.record},
		"MIMOScan":   {scan.Options.State.Matrix, scan.Record},
	} {
		failing := hal.Dispatch{Program: hal.Program{Go: func(hal.Host) { panic("broken") }}, Out: map[string]hal.Tensor{"state": step.state}}
		require.ErrorContains(t, run(func(c *hal.Commands) { c.Dispatch(failing) }), "broken")
		assert.ErrorContains(t, run(step.record), "broken", name)
	}
}
