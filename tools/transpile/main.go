// Command transpile compiles a kernel, written in the language of
// docs/kernel-language.md, to standard WGSL, to SPIR-V or to MSL.
//
//	transpile [-target wgsl|spirv|msl] [-D NAME=VALUE]... [-root DIR] [-o FILE] FILE.wgsl
//	transpile -portable DIR
//	transpile -metal DIR
//
// The second form writes each of weft's portable kernels to a folder as
// standard WGSL, and the third every kernel as MSL, at an Apple GPU's tiles.
// `go generate ./wgsl ./msl` runs them.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

const usage = `usage: transpile [-target wgsl|spirv|msl] [-D NAME=VALUE]... [-root DIR] [-o FILE] FILE.wgsl
       transpile -portable DIR
       transpile -metal DIR`

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run runs a command line and returns its exit status.
func run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("transpile", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, usage)
		flags.PrintDefaults()
	}
	k := kernel{constants: map[string]any{}}
	flags.StringVar(&k.target, "target", "wgsl", "the `language` to emit: wgsl, spirv or msl")
	flags.StringVar(&k.root, "root", "", "the `folder` that imports start from (default: the kernel's)")
	flags.Func("D", "give an override a value, as `NAME=VALUE`: true, false or a number", k.define)
	output := flags.String("o", "", "write to this `file`, and not to stdout")
	portable := flags.String("portable", "", "write weft's portable kernels to this `folder`")
	metal := flags.String("metal", "", "write all of weft's kernels, as MSL, to this `folder`")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUsage
	}

	var err error
	switch {
	case *portable != "" && flags.NFlag() == 1 && flags.NArg() == 0:
		err = writePortable(*portable)
	case *metal != "" && flags.NFlag() == 1 && flags.NArg() == 0:
		err = writeMetal(*metal)
	case *portable == "" && *metal == "" && flags.NArg() == 1:
		k.file = flags.Arg(0)
		err = transpile(k, *output, stdout)
	default:
		flags.Usage()
		return exitUsage
	}
	if err != nil {
		fmt.Fprintln(stderr, err)
		return exitFailed
	}
	return 0
}

func transpile(k kernel, output string, stdout io.Writer) error {
	code, err := k.emit()
	if err != nil {
		return err
	}
	if output != "" {
		return os.WriteFile(output, code, 0o666)
	}
	_, err = stdout.Write(code)
	return err
}
