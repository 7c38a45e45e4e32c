package main

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/internal/reference"
)

const turboWidth = 32

// turboHead returns a head that F32 holds exactly.
func turboHead(frequency float64) []float64 {
	head := make([]float64, turboWidth)
	for i := range head {
		head[i] = float64(float32(math.Sin(frequency * float64(i*i+1))))
	}
	return head
}

// oneHeadEach returns [1, tokens, 1, width].
func oneHeadEach(tokens ...[]float64) checkpoint.Tensor {
	var values []float32
	for _, value := range slices.Concat(tokens...) {
		values = append(values, float32(value))
	}
	return checkpoint.Float32Tensor("", []int{1, len(tokens), 1, len(tokens[0])}, values)
}

func TestApplyTurboEncode(t *testing.T) {
	format := reference.Turbo{Bits: 4}
	encoded := func(head []float64) []float64 {
		codes, norms := format.Encode(head)
		return append(format.Pack(codes), norms...)
	}
	contents{
		metadata: map[string]string{"op": "turbo_encode", "bits": "4", "tolerance": "1e-6"},
		tensors: map[string]checkpoint.Tensor{
			"x":    oneHeadEach(turboHead(1), turboHead(2)),
			"want": oneHeadEach(encoded(turboHead(1)), encoded(turboHead(2))),
		},
	}.checkApplies(t, "cpu")
}

func turboAttentionVector() contents {
	format := reference.Turbo{Bits: 8}
	keys := [][]float64{format.Stored(turboHead(2)), format.Stored(turboHead(3))}
	values := [][]float64{format.Stored(turboHead(4)), format.Stored(turboHead(5))}
	return contents{
		metadata: map[string]string{"op": "turbo_attention", "bits": "8", "causal": "true", "tolerance": "1e-5"},
		tensors: map[string]checkpoint.Tensor{
			"q":    oneHeadEach(turboHead(1)),
			"k":    oneHeadEach(turboHead(2), turboHead(3)),
			"v":    oneHeadEach(turboHead(4), turboHead(5)),
			"gate": oneHeadEach(turboHead(6)),
			"want": oneHeadEach(reference.SigmoidGate(reference.Attend(turboHead(1), keys, values, 1/math.Sqrt(turboWidth)), turboHead(6))),
		},
	}
}

func TestApplyTurboAttention(t *testing.T) { turboAttentionVector().checkApplies(t, "cpu") }

func TestApplyTurboRefusesBadInput(t *testing.T) {
	for want, spoil := range map[string]func(contents){
		"codes of 4 or 8 bits, not 5": func(c contents) { c.metadata["bits"] = "5" },
		`the metadata has no "bits"`:  func(c contents) { delete(c.metadata, "bits") },
		"from 32 to 512, not 16":      func(c contents) { c.reshape("q", 1, 1, 2, 16) },
		"must have one width":         func(c contents) { c.reshape("k", 1, 1, 1, 64) },
		`"x"`:                         func(c contents) { c.metadata["op"] = "turbo_encode" },
	} {
		c := turboAttentionVector()
		spoil(c)
		in, out := c.write(t)
		fails(t, want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
