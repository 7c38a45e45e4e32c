package gputest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/tests/metalsim"
	"github.com/weft/weft/tests/metalsim/compiler"
)

const preamble = "#include <metal_stdlib>\nusing namespace metal;\n"

// programs is the folder of what the tests build.
var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "gputest"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

var buildLauncher = sync.OnceValues(func() (string, error) {
	return buildProgram("launch", "testdata/launch.cpp", "../client.cpp")
})

func buildProgram(name string, arguments ...string) (string, error) {
	clang, err := compiler.FindClang()
	if err != nil {
		return "", err
	}
	path := filepath.Join(programs, name)
	flags := []string{"-std=c++17", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", path}
	if output, err := exec.Command(clang, append(flags, arguments...)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, output)
	}
	return path, nil
}

// A gpu is a running testdata/launch.cpp.
type gpu struct {
	t        testing.TB
	process  *os.Process
	commands io.Writer
	answers  *bufio.Reader
	file     string // carries sources and buffers
}

func openGPU(t testing.TB) *gpu {
	t.Helper()
	environment := metalsim.Environment(t, "m1")
	launcher, err := buildLauncher()
	require.NoError(t, err)

	command := exec.Command(launcher)
	command.Env, command.Stderr = environment, os.Stderr
	commands, err := command.StdinPipe()
	require.NoError(t, err)
	answers, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		commands.Close()
		_ = command.Wait() // one test kills it
	})
	return &gpu{t, command.Process, commands, bufio.NewReader(answers), filepath.Join(t.TempDir(), "file")}
}

// load opens a GPU with a source compiled.
func load(t testing.TB, source string) *gpu {
	t.Helper()
	g := openGPU(t)
	g.compile(source, false)
	return g
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func (g *gpu) ask(format string, args ...any) error {
	fmt.Fprintf(g.commands, format+"\n", args...)
	answer, err := g.answers.ReadString('\n')
	if err != nil || answer == "ok\n" {
		return err
	}
	return errors.New(strings.ReplaceAll(strings.TrimSpace(answer), "\t", "\n"))
}

func bit(value bool) int {
	if value {
		return 1
	}
	return 0
}

func (g *gpu) compile(source string, fastMath bool) {
	g.t.Helper()
	require.NoError(g.t, os.WriteFile(g.file, []byte(source), 0o600))
	require.NoError(g.t, g.ask("compile %q %d", g.file, bit(fastMath)))
}

// bind binds memory with the values, a slice of numbers, to each index from 0.
func (g *gpu) bind(buffers ...any) {
	g.t.Helper()
	for index, values := range buffers {
		g.bindAs("memory", index, 0, values)
	}
}

func (g *gpu) bindAs(kind string, index, offset int, values any) {
	g.t.Helper()
	content, err := binary.Append(nil, binary.LittleEndian, values)
	require.NoError(g.t, err)
	require.NoError(g.t, os.WriteFile(g.file, content, 0o600))
	require.NoError(g.t, g.ask("bind %d %d %s %q", index, offset, kind, g.file))
}

// read returns the memory that is bound to an index.
func read[T any](g *gpu, index int) []T {
	g.t.Helper()
	require.NoError(g.t, g.ask("save %d %q", index, g.file))
	content := []byte(readFile(g.t, g.file))
	values := make([]T, len(content)/binary.Size(*new(T)))
	require.NoError(g.t, binary.Read(bytes.NewReader(content), binary.LittleEndian, values))
	return values
}

// A launch is a dispatch. A size that is left 0 is 1.
type launch struct {
	kernel          string
	groups, threads [3]int
	descending      bool
	rowMajor        bool
	ignoreRaces     bool
	cpuSeconds      int
}

// one launches a single threadgroup.
func one(kernel string, threads int) launch { return launch{kernel: kernel, threads: [3]int{threads}} }

func (l launch) inOrder(descending bool) launch {
	l.descending = descending
	return l
}

func (l launch) command() string {
	command := "run " + l.kernel
	for _, size := range append(l.groups[:], l.threads[:]...) {
		command += fmt.Sprint(" ", max(size, 1))
	}
	return fmt.Sprint(command, " ", bit(l.descending), bit(l.rowMajor), bit(!l.ignoreRaces), cmp.Or(l.cpuSeconds, 60))
}

// try returns the report of a fault.
func (g *gpu) try(l launch) error { return g.ask("%s", l.command()) }

func (g *gpu) run(l launch) {
	g.t.Helper()
	require.NoError(g.t, g.try(l))
}

var bothWays = []bool{false, true}
