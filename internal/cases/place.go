package cases

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/parallel"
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

// poisoned is a range of poison, to copy and to compare with.
var poisoned = bytes.Repeat(poison, rangeSize/len(poison))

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
		r.err = hal.Write(r.ctx, p.buffer, p.image(r.staging(p.buffer.Len())))
	}
	return p
}

// image fills memory with the buffer's first content.
func (p placed) image(memory []byte) []byte {
	parallel.Ranges(len(memory), len(poisoned), func(from, to int) { copy(memory[from:to], poisoned) })
	if p.values != nil {
		p.eachRow(func(row int) { putValues(memory[p.position(row, 0):], p.step, p.dtype, p.narrowRow(row)) })
	}
	return memory
}

// eachRow visits the rows on all cores.
func (a array) eachRow(visit func(row int)) {
	parallel.Ranges(a.length()/a.width(), max(1, rangeSize/a.width()), func(from, to int) {
		for row := from; row < to; row++ {
			visit(row)
		}
	})
}

// putValues encodes values step bytes apart.
func putValues(memory []byte, step int, dtype hal.DType, values []float32) {
	size := dtype.Size()
	for i, value := range values {
		if dtype == hal.F32 {
			binary.LittleEndian.PutUint32(memory[i*step:], math.Float32bits(value))
		} else {
			putBits(memory[i*step:][:size], encode(dtype, value))
		}
	}
}

// element returns the bytes of one element.
func (p placed) element(memory []byte, row, column int) []byte {
	return memory[p.position(row, column):][:p.dtype.Size()]
}

func (p placed) position(row, column int) int { return p.offset + row*p.rowStep + column*p.step }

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

// poisonRow poisons a row's elements, and returns the first that was poison already, or -1.
func (p placed) poisonRow(memory []byte, row int) (unwritten int) {
	unwritten = -1
	size, at := p.dtype.Size(), p.position(row, 0)
	poison16 := binary.LittleEndian.Uint16(poison)
	poison32 := uint32(poison16) * 0x10001
	for column := range p.width() {
		found := false
		switch element := memory[at+column*p.step:]; size {
		case 4:
			found = binary.LittleEndian.Uint32(element) == poison32
			binary.LittleEndian.PutUint32(element, poison32)
		case 2:
			found = binary.LittleEndian.Uint16(element) == poison16
			binary.LittleEndian.PutUint16(element, poison16)
		default:
			// A byte that was written can look like poison.
			element[0] = poison[(at+column*p.step)%2]
		}
		if found && unwritten < 0 {
			unwritten = column
		}
	}
	return unwritten
}
