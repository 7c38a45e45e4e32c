// Package hostmem maps files into the host's memory, and copies large ranges of it.
package hostmem

import (
	"os"
	"runtime"
)

// MapFile maps the whole pages that hold size bytes at an offset of a file, and
// tells where in them those bytes start. The range must lie within the file and
// not be empty. The pages outlive the handle, and last until Unmap.
func MapFile(file *os.File, offset int64, size int) (pages []byte, start int, err error) {
	defer runtime.KeepAlive(file)
	start = int(offset % int64(granularity()))
	pages, err = mapRange(file, offset-int64(start), start+size)
	return pages, start, err
}

func wholePages(size int) int {
	page := os.Getpagesize()
	return (size + page - 1) / page * page
}
