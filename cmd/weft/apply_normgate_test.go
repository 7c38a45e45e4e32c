package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestApplyNormGateRefusesBadInput(t *testing.T) {
	for want, spoil := range map[string]func(contents){
		`the metadata has no "eps"`: func(c contents) { delete(c.metadata, "eps") },
		"Epsilon is NaN":            func(c contents) { c.metadata["eps"] = "nan" },
		`"w"`:                       func(c contents) { delete(c.tensors, "w") },
		"z has shape [14 64]":       func(c contents) { c.reshape("z", 14, 64) },
		"Weight has shape [128]":    func(c contents) { c.reshape("x", 14, 64) },
	} {
		c := vector(t, "norm_gate")
		spoil(c)
		in, out := c.write(t)
		fails(t, want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
