// Metalsim runs a command with an emulated Metal device present.
// The script tests/metalsim/run builds and starts it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/weft/weft/tests/metalsim"
)

const usage = `usage: tests/metalsim/run [--arm64] COMMAND [ARGUMENT...]

Runs a command with an emulated Metal device present. METALSIM_PROFILE chooses
the Mac. If the command is weft and the PATH has none, it is built from this checkout.

  --arm64   Go builds for arm64, without cgo, and such programs run under qemu.

The exit status is the command's, or:
  124   the command succeeded, but the emulator reported a fault
  125   the emulator could not be built
  127   the command could not be started
`

const (
	statusUsage       = 2
	statusFault       = 124
	statusNoEmulator  = 125
	statusCannotStart = 127
)

func main() {
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage) }
	arm64 := flag.Bool("arm64", false, "")
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(statusUsage)
	}
	arch := runtime.GOARCH
	if *arm64 {
		arch = "arm64"
	}
	status, err := run(arch, flag.Args())
	if err != nil {
		fmt.Fprintln(os.Stderr, "metalsim:", err)
	}
	os.Exit(status)
}

func run(arch string, args []string) (status int, err error) {
	emulator, err := metalsim.Build(context.Background(), arch)
	if err != nil {
		return statusNoEmulator, err
	}
	scratch, err := os.MkdirTemp("", "metalsim-")
	if err != nil {
		return statusNoEmulator, err
	}
	defer os.RemoveAll(scratch)

	l := launcher{emulator: *emulator, scratch: scratch, report: filepath.Join(scratch, "report")}
	if err := l.prepare(arch); err != nil {
		return statusNoEmulator, err
	}
	if status, err = l.run(args); err != nil {
		return statusCannotStart, err
	}

	// The faults are repeated because a command such as `go test` hides its children's output.
	faults, err := os.ReadFile(l.report)
	if errors.Is(err, os.ErrNotExist) {
		return status, nil
	}
	if status == 0 {
		status = statusFault
	}
	fmt.Fprintf(os.Stderr, "metalsim: this run fails, because the emulator reported:\n%s", faults)
	return status, err
}
