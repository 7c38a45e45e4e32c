package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestApplyDeltaRefusesBadInput(t *testing.T) {
	for want, spoil := range map[string]func(contents){
		`"dt_bias"`:                  func(c contents) { delete(c.tensors, "dt_bias") },
		"must be F32 [B, L, H, D]":   func(c contents) { c.reshape("v", 21, 4, 12) },
		"State has shape [1 4 12 32": func(c contents) { c.reshape("state", 1, 4, 12, 32) },
	} {
		c := vector(t, "gated_delta")
		spoil(c)
		in, out := c.write(t)
		fails(t, want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
