package metalsim

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/weft/weft/tests/metalsim/internal/cache"
)

// Arm64Prefix is where Debian keeps the libraries for arm64, which qemu needs as $QEMU_LD_PREFIX.
const Arm64Prefix = "/usr/aarch64-linux-gnu"

func missingForArm64(what string) error {
	return fmt.Errorf("%w for arm64: %s is missing (Debian: apt-get install qemu-user lld-19 "+
		"libc6-dev-arm64-cross libstdc++-12-dev-arm64-cross)", ErrUnavailable, what)
}

// FindQemu returns the program that runs arm64 executables on another architecture.
func FindQemu() (string, error) {
	qemu, err := exec.LookPath("qemu-aarch64")
	if err != nil {
		return "", missingForArm64("qemu-aarch64")
	}
	return qemu, nil
}

// CheckLLD returns an error unless clang finds lld, which links for any architecture.
func CheckLLD(clang string) error {
	// Clang prints a path if it finds the program, and otherwise the bare name.
	linker, err := exec.Command(clang, "-print-prog-name=ld.lld").Output()
	if err != nil || !strings.HasPrefix(string(linker), "/") {
		return fmt.Errorf("%w: ld.lld is missing (Debian: apt-get install lld-19)", ErrUnavailable)
	}
	return nil
}

// arm64Flags returns what makes clang build for arm64 on another architecture.
func arm64Flags(clang string) ([]string, error) {
	if !cache.Exists(filepath.Join(Arm64Prefix, "include", "c++")) {
		return nil, missingForArm64("the C++ library")
	}
	if CheckLLD(clang) != nil {
		return nil, missingForArm64("ld.lld")
	}
	return []string{"--target=aarch64-linux-gnu", "-fuse-ld=lld"}, nil
}
