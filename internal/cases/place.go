package cases

import (
	"bytes"
	"cmp"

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
	width, size := p.width(), p.dtype.Size()
	for row := range len(p.values) / width {
		at := p.position(row, 0)
		for _, value := range p.values[row*width:][:width] {
			putBits(memory[at:][:size], encode(p.dtype, value))
			at += p.step
		}
	}
	return memory
}

// element returns the bytes of one element.
func (p placed) element(memory []byte, row, column int) []byte {
	return memory[p.position(row, column):][:p.dtype.Size()]
}

func (p placed) position(row, column int) int { return p.offset + row*p.rowStep + column*p.step }

func (p placed) put(memory []byte, row, column int, bits uint32) {
	putBits(p.element(memory, row, column), bits)
}

func putBits(element []byte, bits uint32) {
	for i := range element {
		element[i] = byte(bits >> (8 * i))
	}
}

func (p placed) get(memory []byte, row, column int) (bits uint32) {
	for i, value := range p.element(memory, row, column) {
		bits |= uint32(value) << (8 * i)
	}
	return bits
}

// poisonBits returns an element that nothing has written.
func (p placed) poisonBits(row, column int) uint32 {
	word := uint32(poison[0])*0x00010001 | uint32(poison[1])*0x01000100
	return word >> (p.position(row, column) % 2 * 8) & (1<<(8*p.dtype.Size()) - 1)
}
