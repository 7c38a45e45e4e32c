package metalsim

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/weft/weft/tests/metalsim/compiler"
	"github.com/weft/weft/tests/metalsim/internal/cache"
)

// builder builds the emulator's parts into the cache.
type builder struct {
	root, cache string
	clang       string
	arch        string
	crossFlags  []string // empty for this machine's architecture
}

var libraryFlags = []string{
	"-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror",
	"-shared", "-fPIC", "-fvisibility=hidden", "-pthread", "-Wl,--no-undefined",
	"-fno-c++-static-destructors", // a queue's thread may outlast main
}

func (b *builder) library(ctx context.Context) (string, error) {
	inputs := b.sources("framework/*", "gpu/*.h", "gpu/client.cpp", "include/metalsim/*.h")
	args := slices.Concat(libraryFlags, b.crossFlags, []string{"framework/send_" + b.arch + ".S", "gpu/client.cpp"})
	// As one unit, the framework reads the standard headers once, which is most of the time it takes.
	var unit strings.Builder
	for _, source := range b.sources("framework/*.cpp") {
		fmt.Fprintf(&unit, "#include %q\n", source)
	}
	recipe := slices.Concat([]string{b.clang}, args)
	return b.cached("libmetalsim.so", inputs, recipe, func(output string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, b.clang, slices.Concat(args, []string{"-o", output, "-x", "c++", "-"})...)
		cmd.Stdin = strings.NewReader(unit.String())
		return cmd
	})
}

func (b *builder) compiler(ctx context.Context) (string, error) {
	inputs := b.sources("cmd/mslc/*.go", "compiler/*.go", "check/*.go", "internal/cache/*.go", "../../go.mod")
	return b.cached("mslc", inputs, []string{runtime.Version()}, func(output string) *exec.Cmd {
		// The cache of kernels is keyed on this program's bytes, so they must not depend on the checkout.
		cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", output, "./cmd/mslc")
		// The caller's Go settings are meant for its own programs.
		cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+runtime.GOARCH, "CGO_ENABLED=0", "GOFLAGS=", "GOWORK=off")
		return cmd
	})
}

func (b *builder) worker(ctx context.Context) (string, error) {
	c, err := compiler.New(compiler.Config{Root: b.root, Cache: b.cache})
	if err != nil {
		return "", err
	}
	return c.Worker(ctx)
}

// sources returns the files that match patterns, relative to the root and without Go's tests.
func (b *builder) sources(patterns ...string) []string {
	var files []string
	for _, pattern := range patterns {
		dir := filepath.Dir(pattern)
		entries, _ := os.ReadDir(filepath.Join(b.root, dir)) // the build names what is missing
		for _, entry := range entries {
			matches, _ := filepath.Match(filepath.Base(pattern), entry.Name())
			if matches && !strings.HasSuffix(entry.Name(), "_test.go") {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return files
}

// cached returns the path of a file that depends only on its inputs and its recipe. If it is missing, a command in the root makes it.
func (b *builder) cached(name string, inputs, recipe []string, command func(output string) *exec.Cmd) (string, error) {
	files := cache.Snapshot{}
	for _, input := range inputs {
		var err error
		if files[input], err = os.ReadFile(filepath.Join(b.root, input)); err != nil {
			return "", err
		}
	}
	key := cache.Digest(fmt.Sprintf("%q", recipe), files.Digest())
	return cache.Entry(filepath.Join(b.cache, "tools"), key+"-"+name, func(output string) error {
		cmd := command(output)
		cmd.Dir = b.root
		if log, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, log)
		}
		return nil
	})
}
