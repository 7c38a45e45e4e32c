package cases

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/weft/weft/hal"
)

// View says how a problem's tensors lie in their buffers. The zero View is aligned and contiguous.
type View struct {
	Offset int // elements before the first
	Gap    int // elements after each row
	Step   int // elements from one column to the next; 0 means 1
}

// Every buffer is first filled with poison, which is a NaN in each float type
// and no answer of Argmax's, and has guard bytes on both sides.
var poison = []byte{0xfd, 0x7f}

const guardBytes = 256

// placed is an array in a buffer of its own.
type placed struct {
	array
	tensor, buffer hal.Tensor
	offset         int // bytes
	rowStep, step  int // bytes
}

func (r *rig) place(a array, view View) placed {
	size := a.dtype.Size()
	strides := make([]int, len(a.shape))
	step := cmp.Or(view.Step, 1)
	rowStep := a.width()*step + view.Gap
	strides[len(strides)-1] = step
	extent := rowStep
	for axis := len(strides) - 2; axis >= 0; axis-- {
		strides[axis], extent = extent, extent*a.shape[axis]
	}

	p := placed{array: a, offset: guardBytes + view.Offset*size, rowStep: rowStep * size, step: step * size}
	var err error
	p.buffer, err = r.device.NewTensor(hal.U8, (p.offset+extent*size+guardBytes+3)/4*4)
	r.keep(p.buffer, err)
	p.tensor = p.buffer.View(a.dtype, p.offset, a.shape, strides)
	if r.err == nil && !r.dry {
		r.err = hal.Write(r.ctx, p.buffer, p.image())
	}
	return p
}

// image returns the buffer's first content.
func (p placed) image() []byte {
	memory := bytes.Repeat(poison, p.buffer.Len()/2)
	width := p.width()
	for row := range len(p.values) / width {
		for column, value := range p.values[row*width:][:width] {
			p.put(memory, row, column, encode(p.dtype, value))
		}
	}
	return memory
}

func (p placed) put(memory []byte, row, column int, bits uint32) {
	at := p.offset + row*p.rowStep + column*p.step
	if p.dtype.Size() == 2 {
		binary.LittleEndian.PutUint16(memory[at:], uint16(bits))
	} else {
		binary.LittleEndian.PutUint32(memory[at:], bits)
	}
}

func (p placed) get(memory []byte, row, column int) uint32 {
	at := p.offset + row*p.rowStep + column*p.step
	if p.dtype.Size() == 2 {
		return uint32(binary.LittleEndian.Uint16(memory[at:]))
	}
	return binary.LittleEndian.Uint32(memory[at:])
}

// poisonBits returns an element that nothing has written.
func (p placed) poisonBits() uint32 {
	return binary.LittleEndian.Uint32(bytes.Repeat(poison, 2)) >> (32 - 8*p.dtype.Size())
}
