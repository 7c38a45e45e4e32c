package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestApplyLogProbabilityRefusesBadInput(t *testing.T) {
	for want, spoil := range map[string]func(contents){
		`"tokens"`:                                func(c contents) { delete(c.tensors, "tokens") },
		"must be F32 [n, vocabulary]":             func(c contents) { c.reshape("logits", 1204) },
		"tokens has shape [4], and must have [2]": func(c contents) { c.reshape("logits", 2, 602) },
	} {
		c := vector(t, "log_probability")
		spoil(c)
		in, out := c.write(t)
		fails(t, want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
