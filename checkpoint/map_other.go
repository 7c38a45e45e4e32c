//go:build !unix && !windows

package checkpoint

import (
	"io"
	"os"
)

// mapFile reads the file, on systems that cannot map one.
func mapFile(file *os.File, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(file, data)
	return data, err
}

func unmapFile([]byte) error { return nil }
