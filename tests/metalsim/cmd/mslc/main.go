// Mslc compiles Metal Shading Language for the emulated GPU.
//
//	mslc [-fast-math] [-print-run] [FILE]
//
// It reads the file, or else standard input, and prints the library, a record a line:
//
//	library USES_MATRICES USES_BFLOAT OBJECT_PATH
//	kernel NAME MAX_THREADS THREADGROUP_BYTES
//	buffer NAME INDEX CONSTANT READ_ONLY SIZE ALIGNMENT
//
// With -print-run it prints the C++ of the run build instead. The status is 1 if the source is
// refused, and 2 if anything else went wrong. $METALSIM_ROOT names the folder tests/metalsim, and
// may be left unset at the root of the repository.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/weft/weft/tests/metalsim/compiler"
)

func main() {
	var options compiler.Options
	flag.BoolVar(&options.FastMath, "fast-math", false, "assume that no value is infinite or NaN, as Metal does by default")
	printRun := flag.Bool("print-run", false, "print the C++ of the run build, and compile nothing")
	flag.Parse()

	err := run(context.Background(), flag.Args(), options, *printRun)
	if refusal := new(compiler.Error); errors.As(err, &refusal) {
		fmt.Fprintln(os.Stderr, refusal)
		os.Exit(1)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mslc:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, files []string, options compiler.Options, printRun bool) error {
	source, err := readSource(files)
	if err != nil {
		return err
	}
	c, err := compiler.New(compiler.Config{Root: cmp.Or(os.Getenv("METALSIM_ROOT"), "tests/metalsim")})
	if err != nil {
		return err
	}
	if printRun {
		translation, err := c.Translate(ctx, string(source))
		if err == nil {
			fmt.Print(translation.Run)
		}
		return err
	}
	library, err := c.Compile(ctx, string(source), options)
	if err == nil {
		printLibrary(library)
	}
	return err
}

func readSource(files []string) ([]byte, error) {
	switch len(files) {
	case 0:
		return io.ReadAll(os.Stdin)
	case 1:
		return os.ReadFile(files[0])
	}
	return nil, fmt.Errorf("got %d files, but compiles one at a time", len(files))
}

func printLibrary(library *compiler.Library) {
	fmt.Println("library", library.UsesMatrices, library.UsesBfloat, library.Object)
	for _, kernel := range library.Kernels {
		fmt.Println("kernel", kernel.Name, kernel.MaxThreads, kernel.ThreadgroupBytes)
		for _, buffer := range kernel.Buffers {
			fmt.Println("buffer", buffer.Name, buffer.Index, buffer.Constant, buffer.ReadOnly, buffer.Size, buffer.Alignment)
		}
	}
}
