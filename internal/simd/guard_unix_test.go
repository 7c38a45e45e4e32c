//go:build unix

package simd

import (
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// guarded returns memory that starts or ends at a page which cannot be read or written.
func guarded(t *testing.T, size int, atStart bool) []byte {
	page := os.Getpagesize()
	usable := (size/page + 1) * page
	all, err := unix.Mmap(-1, 0, usable+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(all)) })
	memory := all[page:][:usable]
	require.NoError(t, unix.Mprotect(memory, unix.PROT_READ|unix.PROT_WRITE))
	if atStart {
		return memory[:size]
	}
	return memory[usable-size:]
}

// The weights may be a mapped file that has been cut short.
func TestAFaultInALoopCanBeRecovered(t *testing.T) {
	onEveryLoop(t, func(r *rig) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		const size = DotRows * Block / 2
		rows := unsafe.Slice(&guarded(r.T, size-1, false)[0], size)
		x, _ := r.floats(Block)
		assert.Panics(r, func() { DotCodes(make([]float32, DotRows), x, x[:1], rows, Nibbles, x, x) })
		assert.Panics(r, func() { Decode(make([]float32, 2*size), rows, Nibbles, x, x, Block) })
	})
}
