//go:build linux && (amd64 || arm64)

package metalsim

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// script returns a command that starts the script run, with no emulator in its environment.
func script(t *testing.T, args ...string) *exec.Cmd {
	path, err := filepath.Abs("run")
	require.NoError(t, err)
	cmd := exec.Command(path, args...)
	cmd.Env = Environment(t, "m1", LibraryVariable+"=", "METALSIM_COMPILER=", "METALSIM_WORKER=", "METALSIM_ROOT=")
	return cmd
}

func outcome(t *testing.T, cmd *exec.Cmd) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	require.NoError(t, cmd.Start())
	_ = cmd.Wait() // the status tells
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

func TestRunLeavesTheCommandAlone(t *testing.T) {
	cmd := script(t, "sh", "-c", `cat; pwd; echo "$GOOS $GOARCH $CGO_ENABLED $1"; test -f "$WEFT_METAL_LIBRARY" && exit 7`, "sh", "--arm64")
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader("input\n")
	cmd.Env = append(cmd.Env, "GOOS=windows", "GOARCH=386", "CGO_ENABLED=1")
	status, stdout, stderr := outcome(t, cmd)
	assert.Equal(t, 7, status)
	assert.Equal(t, "input\n"+cmd.Dir+"\nwindows 386 1 --arm64\n", stdout)
	assert.Empty(t, stderr)
}

func TestRunFailsOnAFaultThatTheCommandHides(t *testing.T) {
	for test, want := range map[string]int{"TestCorrectUseIsNotReported": 0, "Survives/^leak$": 124, "Runtime/unknown_selector": 124} {
		cmd := script(t, "sh", "-c", `"$@" >/dev/null 2>&1 || true`, "sh", os.Args[0], "-test.run="+test)
		cmd.Env = append(cmd.Env, plantVariable+"=1")
		status, _, stderr := outcome(t, cmd)
		assert.Equal(t, want, status, test)
		assert.Equal(t, want != 0, strings.Contains(stderr, "the emulator reported:\nmetalsim: "), stderr)
	}
}

func TestRunPassesSignalsOn(t *testing.T) {
	cmd := script(t, "sh", "-c", "echo started; exec sleep 60")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(t, cmd.Wait())
	assert.Equal(t, 128+int(syscall.SIGTERM), cmd.ProcessState.ExitCode())
}

func TestRunSaysWhatIsMissing(t *testing.T) {
	status, _, stderr := outcome(t, script(t))
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "usage:")

	status, _, stderr = outcome(t, script(t, "no-such-command"))
	assert.Equal(t, 127, status)
	assert.Contains(t, stderr, "no-such-command")

	cmd := script(t, "true")
	cmd.Env = append(cmd.Env, "METALSIM_CLANG=no-such-clang")
	status, _, stderr = outcome(t, cmd)
	assert.Equal(t, 125, status)
	assert.Contains(t, stderr, "clang-19")
}

func TestCacheFollowsContent(t *testing.T) {
	b := builder{root: t.TempDir(), cache: t.TempDir()}
	builds := 0
	build := func(content, recipe string) string {
		require.NoError(t, os.WriteFile(filepath.Join(b.root, "input"), []byte(content), 0o644))
		path, err := b.cached("copy", b.sources("*"), []string{recipe}, func(output string) *exec.Cmd {
			builds++
			return exec.Command("cp", "input", output)
		})
		require.NoError(t, err)
		built, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(built)
	}
	assert.Equal(t, []string{"a", "b", "a", "a"}, []string{build("a", "x"), build("b", "x"), build("a", "x"), build("a", "y")})
	assert.Equal(t, 3, builds)
}

// Real Macs are arm64, where structs pass differently from amd64.
func TestDriverPassesOnArm64(t *testing.T) {
	if runtime.GOARCH != "arm64" {
		if testing.Short() {
			t.Skip("-short spares a second build of the emulator and of Go's packages, for arm64")
		}
		_, err := FindQemu()
		Require(t, err)
		_, err = Build(t.Context(), "arm64")
		Require(t, err)
	}
	cmd := script(t, "--arm64", "sh", "-c", "go env GOARCH && go test -v ../../internal/hal/metal")
	status, stdout, stderr := outcome(t, cmd)
	require.Zero(t, status, "%s%s", stdout, stderr)
	assert.True(t, strings.HasPrefix(stdout, "arm64\n"))
	assert.Contains(t, stdout, "--- PASS: TestConformance", "the driver found the device")
}
