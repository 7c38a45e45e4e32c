package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/checkpoint"
)

func TestApplyScanWithoutAngles(t *testing.T) {
	// Rates of zero turn nothing, so they give the same as none.
	c := vector(t, "mimo_scan_bare")
	c.tensors["angle"] = checkpoint.Float32Tensor("angle", []int{1, 9, 3}, make([]float32, 27))
	in, out := c.write(t)
	succeeds(t, "apply", "--backend", "cpu", in, out)

	c.tensors["want"] = readContents(t, out).tensors["out"]
	c.tensors["angle"] = checkpoint.Tensor{DType: checkpoint.F32, Shape: []int{1, 9, 0}}
	c.metadata["tolerance"] = "1e-6"
	c.checkApplies(t, "cpu")
}

func TestApplyScanRefusesBadInput(t *testing.T) {
	for want, spoil := range map[string]func(contents){
		`the convention "other" is not supported, only adjacent, official`: func(c contents) { c.metadata["convention"] = "other" },
		`"eps" is "small", and must be a number`:                           func(c contents) { c.metadata["eps"] = "small" },

		`the metadata has no "eps"`: func(c contents) { delete(c.metadata, "eps") },
		`"mz"`:                      func(c contents) { delete(c.tensors, "mz") },
		`"angle"`:                   func(c contents) { delete(c.tensors, "angle") },
		"must be F32 [B, L, A]":     func(c contents) { c.reshape("angle", 48, 4) },
		"Step has shape [2 4 24]":   func(c contents) { c.reshape("dt", 2, 4, 24) },
	} {
		c := vector(t, "mimo_scan_official")
		spoil(c)
		in, out := c.write(t)
		fails(t, want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
