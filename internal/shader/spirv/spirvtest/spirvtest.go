// Package spirvtest checks emitted modules with the Khronos SPIRV-Tools on the PATH.
//
// Without a tool that can judge the module a test is skipped, or fails if CI is "true".
package spirvtest

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Validate fails the test unless spirv-val accepts the module for Vulkan 1.2.
func Validate(t testing.TB, words []uint32) {
	t.Helper()
	run(t, words, "spirv-val", "--target-env", "vulkan1.2")
}

// Disassemble returns the module as text, one instruction a line.
func Disassemble(t testing.TB, words []uint32) string {
	t.Helper()
	return run(t, words, "spirv-dis", "--no-indent", "--no-header")
}

// unknownMatrices is how tools from before SPV_KHR_cooperative_matrix refuse its capability.
const unknownMatrices = "Invalid capability operand: 6022"

func run(t testing.TB, words []uint32, tool string, args ...string) string {
	t.Helper()
	path, err := exec.LookPath(tool)
	if err != nil {
		missing(t, tool+" is not on the PATH: install spirv-tools")
	}
	module, err := binary.Append(nil, binary.LittleEndian, words)
	require.NoError(t, err)

	command := exec.CommandContext(t.Context(), path, append(args, "-")...)
	command.Stdin = bytes.NewReader(module)
	output, err := command.CombinedOutput()
	if err != nil && strings.Contains(string(output), unknownMatrices) {
		missing(t, path+" is too old for cooperative matrices: install a current spirv-tools")
	}
	require.NoError(t, err, "%s: %s", tool, output)
	return strings.ReplaceAll(string(output), "\r\n", "\n")
}

func missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
