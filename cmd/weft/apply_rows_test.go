package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestApplyRowsRefusesBadInput(t *testing.T) {
	set := func(key, value string) func(contents) { return func(c contents) { c.metadata[key] = value } }
	remove := func(name string) func(contents) { return func(c contents) { delete(c.tensors, name) } }
	reshape := func(name string, shape ...int) func(contents) { return func(c contents) { c.reshape(name, shape...) } }
	for _, test := range []struct {
		vector string
		spoil  func(contents)
		want   string
	}{
		{"row_op_modulated", set("form", "both"), "only add, add_norm, norm"},
		{"row_op_modulated", set("form", "norm"), "Bias is given, and y is missing"},
		{"row_op_modulated", set("eps", ""), `the metadata has no "eps"`},
		{"row_op_modulated", set("oscale", "0"), `"oscale" must not be 0`},
		{"row_op_modulated", remove("idx"), "Index is missing"},
		{"row_op_modulated", reshape("gate", 3, 1, 50), "Gate is f32[3 1 50]"},
		{"row_op_add", remove("y"), `"y"`},
		{"qkv", reshape("k", 2, 6, 1, 64), "may differ only in their heads"},
		{"qkv", reshape("table", 2, 36, 2), "at most 32 pairs"},
		{"attention_prefix", remove("prefix_v"), "PrefixV"},
		{"attention_prefix", reshape("vis", 3, 3), "Visible has shape [3 3]"},
		{"swiglu", reshape("up", 2, 74), "up has shape [2 74]"},
		{"situ", remove("gate"), `"gate"`},
		{"amax", remove("x"), "x: the tensor is missing"},
	} {
		c := vector(t, test.vector)
		test.spoil(c)
		in, out := c.write(t)
		fails(t, test.want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
