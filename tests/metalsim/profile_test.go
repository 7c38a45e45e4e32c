//go:build linux && (amd64 || arm64)

package metalsim

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProfilesDescribeTheirMacs(t *testing.T) {
	type mac struct {
		macOS                          uint64
		appleFamily, width             uintptr
		mathMode, metal3, withMatrices bool
	}
	for profile, want := range map[string]mac{
		"m1":              {macOS: 14, appleFamily: 7, width: 32, metal3: true, withMatrices: true},
		"m3":              {macOS: 15, appleFamily: 9, width: 32, metal3: true, withMatrices: true, mathMode: true},
		"old-macos":       {macOS: 13, appleFamily: 7, width: 32, metal3: true, withMatrices: true},
		"compile-failure": {macOS: 14, appleFamily: 7, width: 32, metal3: true},
		"paravirtual":     {macOS: 15, appleFamily: 5, width: 32, mathMode: true},
		"intel":           {macOS: 14, width: 16, metal3: true},
	} {
		t.Run(profile, func(t *testing.T) {
			c := useClient(t, profile)
			options := c.newOptions()
			c.send(options, "setFastMathEnabled:", 0)
			library, _ := c.compile("matrix.metal", options)
			got := mac{
				macOS:        get[size](c, c.send(c.class("NSProcessInfo"), "processInfo"), "operatingSystemVersion").Width,
				width:        c.send(c.pipelineOf(c.function("host.metal", "affine", options)), "threadExecutionWidth"),
				mathMode:     c.ask(options, "respondsToSelector:", c.selector("setMathMode:")),
				metal3:       c.ask(c.device, "supportsFamily:", 5001),
				withMatrices: library != 0,
			}
			for got.appleFamily < 9 && c.ask(c.device, "supportsFamily:", 1001+got.appleFamily) {
				got.appleFamily++
			}
			assert.Equal(t, want, got)
		})
	}
}

func TestProfilesWithoutADefaultDevice(t *testing.T) {
	for profile, listed := range map[string]uintptr{"no-default-device": 1, "no-device": 0} {
		Use(t, profile)
		c := loadClient(t)
		assert.Zero(t, c.call("MTLCreateSystemDefaultDevice"), profile)
		assert.Equal(t, listed, c.send(c.own(c.call("MTLCopyAllDevices")), "count"), profile)
	}
}

func TestFragmentLayouts(t *testing.T) {
	for profile, want := range map[string][]float32{"m1": {0, 2, 8, 10, 16}, "other-layout": {0, 2, 4, 6, 8}} {
		c := useClient(t, profile)
		y, p := c.newBuffer(), c.computePass(serial)
		p.setAffine(c.pipeline("matrix.metal", "first_elements"), y, c.ramp())
		p.dispatchGrid(size{1, 1, 1}, size{32, 1, 1})
		p.run()
		assert.Equal(t, want, c.floats(y)[:len(want)], profile)
	}
}

func TestThreadLimits(t *testing.T) {
	limits := func(c *client) (found []uintptr) {
		for _, kernel := range [][2]string{{"host.metal", "affine"}, {"host.metal", "shapes"}, {"matrix.metal", "first_elements"}} {
			found = append(found, c.send(c.pipeline(kernel[0], kernel[1]), "maxTotalThreadsPerThreadgroup"))
		}
		return found
	}
	assert.Equal(t, []uintptr{64, 1024, 1024}, limits(useClient(t, "m1")))
	assert.Equal(t, []uintptr{64, 256, 32}, limits(useClient(t, "low-thread-limit")))
	assert.Equal(t, []uintptr{64, 96, 96}, limits(useClient(t, "m1", "METALSIM_THREAD_LIMIT=96")))
}

func TestChosenCommandBuffersFail(t *testing.T) {
	// codes runs a copy, a dispatch and a copy, and returns the error code of each.
	codes := func(c *client) (found []uintptr) {
		x, y := c.ramp(), c.newBuffer()
		for _, p := range []pass{c.blitPass().copyBytes(x, 0, y, 0, 4), c.affinePass(y, x).dispatch(), c.blitPass()} {
			if p.commit().wait() == statusCompleted {
				found = append(found, 0)
			} else {
				found = append(found, c.send(c.send(p.commands, "error"), "code"))
			}
		}
		return found
	}
	const failing = "failing-command-buffer"
	assert.Equal(t, []uintptr{0, 0, 0}, codes(useClient(t, "m1")))
	assert.Equal(t, []uintptr{2, 2, 2}, codes(useClient(t, failing)))
	assert.Equal(t, []uintptr{8, 0, 0}, codes(useClient(t, failing, "METALSIM_FAIL_COMMAND_BUFFER=1", "METALSIM_FAIL_CODE=8")))
	assert.Equal(t, []uintptr{0, 2, 2}, codes(useClient(t, "m1", "METALSIM_FAIL_COMMAND_BUFFER=2+")))
	assert.Equal(t, []uintptr{0, 2, 0}, codes(useClient(t, failing, "METALSIM_FAIL_DISPATCH=void affine")))
}

func TestChosenSourcesDoNotCompile(t *testing.T) {
	c := useClient(t, "m1", "METALSIM_FAIL_SOURCE=void affine")
	library, failure := c.compile("host.metal", c.safeOptions())
	require.Zero(t, library)
	assert.EqualValues(t, 3, c.send(failure, "code"))
	assert.Contains(t, c.describe(failure), "METALSIM_FAIL_SOURCE")

	library, _ = c.compile("bfloat.metal", c.safeOptions())
	require.NotZero(t, library)
	assert.Zero(t, c.send(library, "newFunctionWithName:", c.newString("affine")))
}

func TestChosenSourcesSilentlyDoNothing(t *testing.T) {
	for text, skipped := range map[string]bool{"void affine": true, "void other": false} {
		c := useClient(t, "m1", "METALSIM_SKIP_SOURCE="+text)
		y := c.newBuffer()
		c.affinePass(y, c.ramp()).dispatch().run()
		assert.Equal(t, skipped, math.IsNaN(float64(c.floats(y)[0])), text)
	}
}

func TestMemoryRunsOut(t *testing.T) {
	c := useClient(t, "m1", "METALSIM_MEMORY=1000")
	allocate := func() uintptr { return c.send(c.device, "newBufferWithLength:options:", 600, 0) }
	first := allocate()
	assert.Zero(t, allocate())
	c.send(first, "release")
	c.own(allocate())
}
