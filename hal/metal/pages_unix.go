//go:build darwin || linux

package metal

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

func mapPages(file *os.File, offset int64, length int) ([]byte, error) {
	defer runtime.KeepAlive(file)
	return unix.Mmap(int(file.Fd()), offset, length, unix.PROT_READ, unix.MAP_SHARED)
}

func unmapPages(pages []byte) {
	_ = unix.Munmap(pages) // it fails only for what mapPages did not return
}
