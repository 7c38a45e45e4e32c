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
		command := newBenchCommand(&deviceChoice{backend: device.Info().Backend}, firstFails, quickly)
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
	})
}

func TestBenchTableGivesTheSpeedOfModels(t *testing.T) {
	var table strings.Builder
	report := benchTable(&table, hal.Info{Name: "card", Backend: "vulkan"}, 6)
	for i, name := range []string{"kernel", "prompt", "decode"} {
		result := cases.Result{Time: 4 * time.Millisecond, Error: 2e-4, Tokens: []int{0, 512, 1}[i]}
		require.NoError(t, report(outcome{name: name, Result: result}))
	}
	assert.Equal(t, `device: card (vulkan)

case              µs    error   tokens/s
kernel        4000.0  2.0e-04
prompt        4000.0  2.0e-04   128000.0
decode        4000.0  2.0e-04      250.0
`, table.String())
}

func TestPickTakesAWholeNameBeforeAPrefix(t *testing.T) {
	all := suite{{Name: "m1"}, {Name: "m128"}, {Name: "norm"}}
	for words, want := range map[string][]string{
		"":          {"m1", "m128", "norm"},
		"m1":        {"m1"},
		"m":         {"m1", "m128"},
		"norm m m1": {"m1", "m128", "norm"},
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
