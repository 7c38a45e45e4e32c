package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/checkpoint"
)

func TestApplyHadamardWithOwnSigns(t *testing.T) {
	// These signs are H's second column, so they gather a row of ones there.
	const width = 1024
	want := make([]float32, width)
	want[1] = 32
	contents{
		metadata: map[string]string{"op": "fwht", "form": "premultiply", "tolerance": "0"},
		tensors: map[string]checkpoint.Tensor{
			"x":     checkpoint.Float32Tensor("x", []int{1, width}, slices.Repeat([]float32{1}, width)),
			"signs": checkpoint.Float32Tensor("signs", []int{width}, slices.Repeat([]float32{1, -1}, width/2)),
			"want":  checkpoint.Float32Tensor("want", []int{1, width}, want),
		},
	}.checkApplies(t, "cpu")
}

func TestApplyHadamardRefusesBadInput(t *testing.T) {
	for want, spoil := range map[string]func(contents){
		"only plain, premultiply, undo, undo_sigmoid": func(c contents) { c.metadata["form"] = "inverse" },

		`the metadata has no "form"`: func(c contents) { delete(c.metadata, "form") },
		`"gate"`:                     func(c contents) { delete(c.tensors, "gate") },
		"Gate has shape [6 128]":     func(c contents) { c.reshape("gate", 6, 128) },
		"must be a power of two":     func(c contents) { c.reshape("x", 2, 384) },
		"must be F32 [D]":            func(c contents) { c.tensors["signs"] = c.tensors["x"] },
		"Signs is missing": func(c contents) {
			c.tensors["x"] = checkpoint.Float32Tensor("x", []int{1, 1024}, make([]float32, 1024))
		},
	} {
		c := vector(t, "fwht_undo_sigmoid_256")
		spoil(c)
		in, out := c.write(t)
		fails(t, want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
