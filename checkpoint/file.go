package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/hostmem"
)

// File is an open file of tensors. It is safe for concurrent use.
type File struct {
	name     string
	metadata map[string]string
	tensors  map[string]storedTensor

	closed  atomic.Bool
	handle  *os.File // nil if the file was in memory
	mapping []byte
}

// storedTensor is a tensor and the offset of its Data in the file.
type storedTensor struct {
	Tensor
	offset int64
}

// openMapped maps a file and has parse find its tensors.
func openMapped(path string, parse func(data []byte) (*File, error)) (*File, error) {
	size, err := regularFileSize(path)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, errs.Invalid("%s: the file is empty", path)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	mapping, _, err := hostmem.MapFile(handle, 0, size)
	if err != nil {
		_ = handle.Close()
		return nil, fmt.Errorf("%s: mapping %d bytes: %w", path, size, err)
	}

	file, err := parse(mapping[:size:size])
	if err != nil {
		_, _ = hostmem.Unmap(mapping), handle.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file.name, file.handle, file.mapping = path, handle, mapping
	return file, nil
}

// Metadata returns a copy of the header's __metadata__.
func (f *File) Metadata() map[string]string { return maps.Clone(f.metadata) }

// Names returns the names of the tensors, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.tensors)) }

// Has reports whether the file holds a tensor of this name.
func (f *File) Has(name string) bool {
	_, found := f.tensors[name]
	return found
}

// Tensor returns a tensor without copying its data.
func (f *File) Tensor(name string) (Tensor, error) {
	if f.closed.Load() {
		return Tensor{}, errs.New(ErrClosed, "reading tensor %q: %s is closed", name, f.name)
	}
	stored, found := f.tensors[name]
	if !found {
		return Tensor{}, errs.Invalid("%s has no tensor %q", f.name, name)
	}
	stored.Shape = slices.Clone(stored.Shape)
	return stored.Tensor, nil
}

// readAt copies bytes of an opened file. Through the mapping, a failing disk or
// a concurrent Close would end the process.
func (f *File) readAt(dst []byte, offset int64) error {
	_, err := f.handle.ReadAt(dst, offset)
	switch {
	case err == nil:
		return nil
	case f.closed.Load():
		return errs.New(ErrClosed, "%s is closed", f.name)
	}
	return fmt.Errorf("%s: reading %d bytes at %d: %w", f.name, len(dst), offset, err)
}

// Close unmaps the file, after which the bytes of its tensors, and of matrices
// made from them, must not be touched. Closing again does nothing.
func (f *File) Close() error {
	if f.closed.Swap(true) || f.handle == nil {
		return nil
	}
	return errors.Join(hostmem.Unmap(f.mapping), f.handle.Close())
}
