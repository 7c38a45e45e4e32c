package main

import (
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/weft/weft/tests/metalsim"
)

// launcher runs one command.
type launcher struct {
	emulator metalsim.Emulator
	scratch  string // a folder that lasts as long as the command
	report   string

	environment []string
	qemu        string // empty unless the emulator is for another architecture
}

// prepare makes the command's environment.
func (l *launcher) prepare(arch string) error {
	// `go test` caches a result by the variables that Go code reads, and knows nothing of
	// the emulator's settings or faults. A new path for the library makes it run the tests again.
	link := filepath.Join(l.scratch, "libmetalsim.so")
	if err := os.Symlink(l.emulator.Library, link); err != nil {
		return err
	}
	l.emulator.Library = link
	l.environment = slices.Concat(os.Environ(), l.emulator.Variables(), []string{metalsim.ReportVariable + "=" + l.report})
	if arch == runtime.GOARCH {
		return nil
	}

	var err error
	if l.qemu, err = metalsim.FindQemu(); err != nil {
		return err
	}
	l.environment = append(l.environment, "GOARCH=arm64", "CGO_ENABLED=0", "QEMU_LD_PREFIX="+metalsim.Arm64Prefix,
		"PATH="+l.scratch+string(filepath.ListSeparator)+os.Getenv("PATH"))
	// `go test` and `go run` look for a program of this name to run what they build.
	return os.Symlink(l.qemu, filepath.Join(l.scratch, "go_linux_arm64_exec"))
}

// run runs the command to its end, and returns its exit status as a shell would.
func (l *launcher) run(args []string) (int, error) {
	program, err := exec.LookPath(args[0])
	if err != nil && args[0] == "weft" {
		program, err = l.buildWeft()
	}
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(program, args[1:]...)
	if runtime.GOARCH != "arm64" && isArm64(program) {
		if l.qemu == "" {
			return 0, fmt.Errorf("%s is an arm64 program: use --arm64", program)
		}
		cmd = exec.Command(l.qemu, slices.Concat([]string{program}, args[1:])...)
	}
	cmd.Env = l.environment
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = cmd.Process.Signal(received) // it may have ended already
		}
	}()
	return exitStatus(cmd.Wait())
}

// buildWeft keeps the program in the cache, where Go leaves it alone if it is up to date.
func (l *launcher) buildWeft() (string, error) {
	variant := sha256.Sum256(fmt.Append(nil, l.emulator.Root, l.qemu, os.Getenv("CGO_ENABLED"), os.Getenv("GOFLAGS")))
	program := filepath.Join(l.emulator.Cache, "tools", fmt.Sprintf("%x-weft", variant[:16]))
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, "../../cmd/weft")
	build.Dir = l.emulator.Root
	// From the same file system, Go replaces the program by a rename, which other runs cannot see half done.
	build.Env = slices.Concat(l.environment, []string{"GOTMPDIR=" + filepath.Dir(program)})
	if log, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building weft: %w\n%s", err, log)
	}
	return program, nil
}

func isArm64(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Machine == elf.EM_AARCH64
}

func exitStatus(err error) (int, error) {
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return 0, err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}
