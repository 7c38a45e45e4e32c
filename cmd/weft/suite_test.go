package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/testdevice"
)

func TestCheck(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		t.Parallel()
		r := succeeds(t, "check", "--backend", device.Info().Backend)
		assert.Contains(t, r.stdout, "device: "+device.Info().String())
		names := suite(cases.CheckTrials).names()
		for _, name := range names {
			assert.Regexp(t, `(?m)^ok +`+name+` +\d\.\de[-+]\d+ +\de[-+]\d+ +[\d.]+  \S`, r.stdout)
		}
		assert.Contains(t, r.stdout, fmt.Sprintf("all %d cases passed", len(names)))
	})
}

// firstFails is a case that every device refuses, and a small one that passes.
var firstFails = suite{
	{Name: "too_wide", Subject: cases.Kernel{Problem: cases.Attention{Queries: 1, Keys: 1, Heads: 1, KeyHeads: 1, Width: 1024}}},
	{Name: "norm", Subject: cases.Kernel{Problem: cases.Norm{Rows: 64, Width: 256}}},
}

func TestBenchPrintsJSONForTheCasesThatPass(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		var stdout, stderr strings.Builder
		command := newBenchCommand(&deviceChoice{backend: device.Info().Backend}, firstFails, suite{{Name: "not_asked_for"}}, quickly)
		command.SilenceErrors, command.SilenceUsage = true, true
		command.SetArgs([]string{"--json"})
		command.SetOut(&stdout)
		command.SetErr(&stderr)
		assert.EqualError(t, command.ExecuteContext(t.Context()), "1 of 2 cases failed: too_wide")
		assert.Regexp(t, `^too_wide failed: .*width 1024.*\n$`, stderr.String())

		var line map[string]any
		require.NoError(t, json.Unmarshal([]byte(stdout.String()), &line))
		assert.Equal(t, "norm", line["name"])
		assert.Equal(t, device.Info().Backend, line["backend"])
		assert.Equal(t, device.Info().Name, line["device"])
		assert.Positive(t, line["us"])
		assert.Less(t, line["error"], 1e-5)
		assert.EqualValues(t, 2*4*64*256, line["bytes"])
		assert.Equal(t, "memory", line["limit"])
		assert.InEpsilon(t, 1e6*line["bytes"].(float64)/line["ceiling_bytes_per_s"].(float64), line["floor_us"], 1e-2)
		assert.InEpsilon(t, line["floor_us"].(float64)/line["us"].(float64), line["share"], 1e-9)
		caps := device.Capabilities()
		assert.Equal(t, caps.WGSL, line["ceiling_f32_per_s"] != nil)
		assert.Equal(t, len(caps.Matrices) > 0, line["ceiling_matrix_per_s"] != nil)
	})
}

func TestBenchTable(t *testing.T) {
	table := func(ceilings cases.Ceilings) string {
		var text strings.Builder
		report := benchTable(&text, hal.Info{Name: "card", Backend: "vulkan"}, ceilings, 6)
		for _, o := range []outcome{
			{name: "scan", Result: cases.Result{Work: cases.Work{Bytes: 1e9, Operations: 2e10}}},
			{name: "prompt", Result: cases.Result{Work: cases.Work{Bytes: 1e9, Operations: 3e11, OnMatrixUnits: true}, Tokens: 512}},
			{name: "decode", Result: cases.Result{Work: cases.Work{Bytes: 1e9, Operations: 4e9, OnMatrixUnits: true}, Tokens: 1}},
		} {
			o.Time, o.Error = 4*time.Millisecond, 2e-4
			require.NoError(t, report(o))
		}
		return text.String()
	}
	assert.Equal(t, `device: card (vulkan)
ceilings: memory 1000 GB/s, f32 10 TFLOP/s, matrix 100 TFLOP/s

case            µs       floor  share  ceiling    error   tokens/s
scan        4000.0      2000.0   50 %  f32      2.0e-04
prompt      4000.0      3000.0   75 %  matrix   2.0e-04   128000.0
decode      4000.0      1000.0   25 %  memory   2.0e-04      250.0
`, table(cases.Ceilings{Bytes: 1e12, F32: 1e13, Matrix: 1e14}))
	assert.Regexp(t, `ceilings: unknown\n\n.*\nscan +4000.0 +2.0e-04\n`, table(cases.Ceilings{}))
}

func TestPickKeepsTheOrderAndTakesAWholeNameBeforeAPrefix(t *testing.T) {
	all := suite{{Name: "m1"}, {Name: "m128"}, {Name: "norm"}}
	for words, want := range map[string][]string{
		"m1":        {"m1"},
		"m":         {"m1", "m128"},
		"norm m m1": {"norm", "m1", "m128"},
	} {
		picked, err := all.pick(strings.Fields(words))
		require.NoError(t, err)
		assert.Equal(t, want, picked.names(), words)
	}
	_, err := all.pick([]string{"orm"})
	assert.EqualError(t, err, `no case's name starts with "orm"; the cases are m1, m128, norm`)
}

func TestAFailureDoesNotStopTheCheck(t *testing.T) {
	var table strings.Builder
	err := firstFails.run(t.Context(), testdevice.Shared(t, "cpu"), quickly, checkTable(&table, "cpu", firstFails.nameWidth()))
	assert.EqualError(t, err, "1 of 2 cases failed: too_wide")
	assert.Regexp(t, `\nFAIL +too_wide .*width 1024.*\nok +norm `, table.String())
}
