package compiler

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/tests/metalsim/internal/cache"
)

// The worker is linked with the sanitizers' runtime, which kernels call, but is not itself
// instrumented: it is what checks the kernels' accesses.
var (
	workerFlags     = []string{"-std=c++17", "-O3", "-ffp-contract=off", "-pthread", "-Wall", "-Wextra"}
	workerLinkFlags = []string{
		"-fsanitize=address,undefined", "-rdynamic", "-pthread", "-Wl,--no-as-needed", "-lm", "-ldl",
	}
)

// Worker returns the path of the program that runs kernels, and builds it if it is not in the cache.
func (c *Compiler) Worker(ctx context.Context) (string, error) {
	files, err := cache.TakeSnapshot(filepath.Join(c.root, "gpu"))
	if err != nil {
		return "", err
	}
	sources := cache.Snapshot{"include/metalsim/abi.h": c.headers["metalsim/abi.h"]}
	for name, content := range files {
		if path.Ext(name) == ".h" || path.Dir(name) == "worker" {
			sources["gpu/"+name] = content
		}
	}

	flags := slices.Concat(workerFlags, processorFlags())
	return c.cached("workers", cache.Digest(c.toolchain, flags, workerLinkFlags, sources.Digest()), func(program string) error {
		folder := program + "-sources"
		if err := sources.Write(folder); err != nil {
			return err
		}
		// As one unit, the standard library is parsed once, and calls between the files are inlined.
		var unit strings.Builder
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			if path.Ext(name) == ".cpp" {
				fmt.Fprintf(&unit, "#include %q\n", name)
			}
		}
		object := program + ".o"
		_, err := c.runClang(ctx, unit.String(), append(flags, "-I", folder, "-c", "-o", object, "-x", "c++", "-")...)
		if err == nil {
			_, err = c.runClang(ctx, "", append([]string{"-o", program, object}, workerLinkFlags...)...)
		}
		if err != nil {
			return fmt.Errorf("build the emulator's worker: %w", err)
		}
		return nil
	})
}
