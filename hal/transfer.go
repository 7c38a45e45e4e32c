package hal

import (
	"fmt"

	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/cast"
	"github.com/weft/weft/internal/errs"
)

// Element is a Go type that holds a tensor's elements on the host: float32 for
// F32, uint32 for U32, uint16 for the bits of F16 and BF16, and byte for the
// raw bytes of any tensor.
type Element interface {
	float32 | uint32 | uint16 | byte
}

// copyUnit is the granularity of copies on wgpu, and so on every backend.
const copyUnit = 4

// transfer pairs host memory with the staging buffer that stands for it in the commands.
type transfer struct {
	host    []byte
	staging *buffer
	skip    int // bytes in the staging buffer before the host's
}

// Upload records a copy from a slice to a contiguous tensor. The slice is read
// by each Submit, so changing it between runs feeds the list new input.
// The tensor must start on a 4-byte boundary, and end on one or at the end of its buffer.
func Upload[T Element](c *Commands, to Tensor, from []T) {
	c.attempt("Upload", func() error {
		if err := checkTransfer(c, to, from); err != nil {
			return err
		}
		if err := checkWholeWords(to); err != nil {
			return err
		}
		staging, err := c.own(to.Span(), driver.Upload)
		if err != nil {
			return err
		}
		c.uploads = append(c.uploads, transfer{host: cast.Bytes(from), staging: staging})
		c.addCopy(to.buffer, to.offset, staging, 0, to.Span())
		return nil
	})
}

// Download records a copy from a contiguous tensor to a slice. The slice is
// filled by each Wait that succeeds, and is otherwise left alone.
func Download[T Element](c *Commands, to []T, from Tensor) {
	c.attempt("Download", func() error {
		if err := checkTransfer(c, from, to); err != nil {
			return err
		}
		skip := from.offset % copyUnit
		staging, err := c.own(skip+from.Span(), driver.Download)
		if err != nil {
			return err
		}
		c.downloads = append(c.downloads, transfer{host: cast.Bytes(to), staging: staging, skip: skip})
		c.addCopy(staging, 0, from.buffer, from.offset-skip, skip+from.Span())
		return nil
	})
}

// Copy records a copy between two contiguous tensors of one type and length.
// Both must be aligned as for Upload. They may overlap. For any other views, and to convert, there is kernels.Copy.
func (c *Commands) Copy(to, from Tensor) {
	c.attempt("Copy", func() error {
		for _, t := range []Tensor{to, from} {
			if err := c.checkContiguous(t); err != nil {
				return err
			}
		}
		if to.dtype != from.dtype || to.Len() != from.Len() {
			return errs.Invalid("cannot copy %v to %v", from, to)
		}
		if from.offset%copyUnit != 0 {
			return checkWholeWords(from)
		}
		if err := checkWholeWords(to); err != nil {
			return err
		}
		if to.buffer == from.buffer {
			// wgpu cannot copy within a buffer.
			between := c.Scratch(from.dtype, from.Len())
			defer c.Recycle(between)
			c.Copy(between, from)
			c.Copy(to, between)
			return nil
		}
		c.addCopy(to.buffer, to.offset, from.buffer, from.offset, to.Span())
		return nil
	})
}

// attempt records one operation, unless recording has failed.
func (c *Commands) attempt(operation string, record func() error) {
	if c.Err() != nil {
		return
	}
	if err := record(); err != nil {
		c.Fail(fmt.Errorf("%s: %w", operation, err))
	}
}

func (c *Commands) addCopy(to *buffer, toOffset int, from *buffer, fromOffset, size int) {
	size = roundUp(size, copyUnit)
	command := &driver.Copy{To: to.Buffer, ToOffset: toOffset, From: from.Buffer, FromOffset: fromOffset, Size: size}
	c.add(step{}, driver.Command{Copy: command}, []access{
		{buffer: from, from: fromOffset, to: fromOffset + size},
		{buffer: to, from: toOffset, to: toOffset + size, write: true},
	})
}

func (c *Commands) checkContiguous(t Tensor) error {
	if err := c.checkTensor(t); err != nil {
		return err
	}
	if !t.Contiguous() {
		return notContiguous(t)
	}
	return nil
}

func checkTransfer[T Element](c *Commands, t Tensor, host []T) error {
	if err := c.checkContiguous(t); err != nil {
		return err
	}
	return checkHostSlice(t, host)
}

func checkHostSlice[T Element](t Tensor, host []T) error {
	if err := checkHostType[T](t.dtype); err != nil {
		return err
	}
	if got, want := len(cast.Bytes(host)), t.Len()*t.dtype.Size(); got != want {
		return errs.Invalid("the slice has %d elements (%d bytes), and %v has %d (%d bytes)", len(host), got, t, t.Len(), want)
	}
	return nil
}

func checkHostType[T Element](dtype DType) error {
	matches := true
	switch any(T(0)).(type) {
	case float32:
		matches = dtype == F32
	case uint32:
		matches = dtype == U32
	case uint16:
		matches = dtype == F16 || dtype == BF16
	}
	if !matches {
		return errs.Invalid("a []%T does not hold %v elements", T(0), dtype)
	}
	return nil
}

// checkWholeWords refuses a target whose neighbours a copy would overwrite.
func checkWholeWords(t Tensor) error {
	end := t.offset + t.Span()
	if t.offset%copyUnit != 0 || end%copyUnit != 0 && end != t.buffer.bytes {
		return errs.Invalid("%v covers bytes %d to %d of its buffer, which are not whole 4-byte words; kernels.Copy takes any view",
			t, t.offset, end)
	}
	return nil
}
