package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestApplyConvRefusesBadInput(t *testing.T) {
	for want, spoil := range map[string]func(contents){
		`the metadata has no "silu"`:                  func(c contents) { delete(c.metadata, "silu") },
		`"weight"`:                                    func(c contents) { delete(c.tensors, "weight") },
		"must be F32 [B, L, C]":                       func(c contents) { c.reshape("x", 18, 22) },
		"taps is f32[4 22], and must be [22, taps]":   func(c contents) { c.reshape("weight", 4, 22) },
		"State has shape [3 2 22], and must have [2 ": func(c contents) { c.reshape("state", 3, 2, 22) },
	} {
		c := vector(t, "causal_conv")
		spoil(c)
		in, out := c.write(t)
		fails(t, want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
