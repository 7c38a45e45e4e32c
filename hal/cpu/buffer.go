package cpu

import (
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/errs"
)

// Buffers from this size on come from the system. On the Go heap a failed
// allocation would end the process, and the collector would let garbage grow as large as the weights.
const systemBufferBytes = 64 << 10

type buffer struct{ memory []byte }

func (d *device) NewBuffer(size int, _ driver.BufferUse) (driver.Buffer, error) {
	if size < systemBufferBytes {
		return &buffer{memory: make([]byte, size)}, nil
	}
	memory, err := reserve(size)
	if err != nil {
		return nil, errs.New(errs.ErrOutOfMemory, "out of memory: the system refused %d bytes: %w", size, err)
	}
	return &buffer{memory: memory}, nil
}

func (b *buffer) Write(data []byte) error {
	copy(b.memory, data)
	return nil
}

func (b *buffer) Read(data []byte, offset int) error {
	copy(data, b.memory[offset:])
	return nil
}

func (b *buffer) Close() {
	if len(b.memory) >= systemBufferBytes {
		release(b.memory)
	}
	b.memory = nil
}
