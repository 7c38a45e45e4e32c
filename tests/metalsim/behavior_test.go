//go:build linux && (amd64 || arm64)

package metalsim

import (
	"math"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// useClient opens a device in the test's own process.
func useClient(t *testing.T, profile string, variables ...string) *client {
	Use(t, profile, variables...)
	return openClient(t)
}

func TestStructsPassBothWays(t *testing.T) {
	c := useClient(t, "m1")
	version := get[size](c, c.send(c.class("NSProcessInfo"), "processInfo"), "operatingSystemVersion")
	assert.Equal(t, size{14, 6, 1}, version)

	y, p := c.newBuffer(), c.computePass(serial)
	c.send(p.encoder, "setComputePipelineState:", c.pipeline("host.metal", "shapes"))
	p.setBuffer(y, 0, 1)
	p.dispatchGrid(size{1, 2, 3}, size{4, 5, 6})
	p.run()
	assert.Equal(t, []float32{123, 456}, c.floats(y)[:2])
}

func TestCommandBuffersRunLaterAndInOrder(t *testing.T) {
	const latency = 200 * time.Millisecond
	c := useClient(t, "m1", "METALSIM_LATENCY_MS=200")
	x, y, z := c.ramp(), c.newBuffer(), c.newBuffer()
	first, second := c.affinePass(y, x).dispatch(), c.affinePass(z, y).dispatch()
	assert.EqualValues(t, statusNew, c.send(first.commands, "status"))

	start := time.Now()
	first.commit()
	second.commit()
	status, endTime := c.send(second.commands, "status"), get[float64](c, second.commands, "GPUEndTime")
	if time.Since(start) < latency {
		assert.EqualValues(t, 2, status, "it is committed, and not yet scheduled")
		assert.Zero(t, endTime)
	}

	require.Equal(t, statusCompleted, second.wait())
	assert.Equal(t, line(4, 3), c.floats(z))
	assert.Zero(t, c.send(second.commands, "error"))
	var times []float64
	for _, p := range []pass{first, second} {
		times = append(times, get[float64](c, p.commands, "GPUStartTime"), get[float64](c, p.commands, "GPUEndTime"))
	}
	assert.IsIncreasing(t, times)
	assert.Less(t, times[3]-times[0], time.Since(start).Seconds())
}

func TestMissingBarrierGivesWrongNumbers(t *testing.T) {
	c := useClient(t, "m1")
	affine := c.pipeline("host.metal", "affine")
	twice := func(dispatchType uintptr, barrier bool) []float32 {
		x, y, z := c.ramp(), c.newBuffer(), c.newBuffer()
		clear(c.floats(y))
		p := c.computePass(dispatchType)
		p.setAffine(affine, y, x)
		p.dispatch()
		if barrier {
			c.send(p.encoder, "memoryBarrierWithScope:", scopeBuffers)
		}
		p.setAffine(affine, z, y)
		p.dispatch().run()
		return c.floats(z)
	}
	assert.Equal(t, line(4, 3), twice(serial, false))
	assert.Equal(t, line(4, 3), twice(concurrent, true))
	assert.Equal(t, line(0, 1), twice(concurrent, false))
}

func TestNewBuffersHoldNaNs(t *testing.T) {
	c := useClient(t, "m1")
	for _, value := range c.floats(c.newBuffer()) {
		require.True(t, math.IsNaN(float64(value)))
	}
}

func TestNoCopyBufferFollowsItsPages(t *testing.T) {
	c := useClient(t, "m1")
	page := c.mapPage()
	x, y := c.wrap(page), c.newBuffer()
	assert.Equal(t, unsafe.Pointer(&page[0]), unsafe.Pointer(&c.floats(x)[0]))
	for _, factor := range []float32{1, 5} {
		copy(c.floats(x), line(factor, 0))
		c.affinePass(y, x).dispatch().run()
		assert.Equal(t, line(2*factor, 1), c.floats(y))
	}
}

func TestCommandBufferRetainsWhatItUses(t *testing.T) {
	c := useClient(t, "m1")
	x, y := c.send(c.device, "newBufferWithLength:options:", 4*threads, 0), c.newBuffer()
	copy(c.floats(x), line(1, 0))
	p := c.blitPass().copyBytes(x, 0, y, 0, 4*threads)
	c.send(x, "release")
	p.run()
	assert.Equal(t, line(1, 0), c.floats(y))
}

func TestLiveObjectsAreCounted(t *testing.T) {
	c := useClient(t, "m1")
	before := c.call("metalsim_live_objects")
	pool := c.call("objc_autoreleasePoolPush")
	kept := c.send(c.newString("kept"), "retain")
	c.newString("drained")
	assert.Equal(t, before+2, c.call("metalsim_live_objects"))
	c.call("objc_autoreleasePoolPop", pool)
	assert.Equal(t, "kept", get[string](c, kept, "UTF8String"))
	c.send(kept, "release")
	assert.Equal(t, before, c.call("metalsim_live_objects"))
}

func TestStringsMustBeUTF8(t *testing.T) {
	c := useClient(t, "m1")
	const valid = "a é ∑ 😀"
	assert.Equal(t, valid, get[string](c, c.newString(valid), "UTF8String"))
	for _, invalid := range []string{"\xff", "\x80", "\xc3", "\xc3a", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"} {
		assert.Zero(t, c.newString(invalid), "%q", invalid)
	}
}

func TestFastMathIsOnUnlessTurnedOff(t *testing.T) {
	isFast := func(c *client, options uintptr) bool {
		y, p := c.newBuffer(), c.computePass(serial)
		c.send(p.encoder, "setComputePipelineState:", c.pipelineOf(c.function("math.metal", "cancel", options)))
		p.setBuffer(y, 0, 1)
		p.dispatch().run()
		return c.floats(y)[0] == 0
	}
	c := useClient(t, "m3")
	assert.False(t, isFast(c, c.safeOptions()))
	options := c.newOptions()
	assert.True(t, isFast(c, options))
	c.send(options, "setMathMode:", 0)
	assert.True(t, isFast(c, options), "the functions are still fast")
	c.send(options, "setMathFloatingPointFunctions:", 1)
	assert.False(t, isFast(c, options))

	forced := useClient(t, "m3", "METALSIM_FAST_MATH=1")
	assert.True(t, isFast(forced, forced.safeOptions()))
}
