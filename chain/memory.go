package chain

import (
	"cmp"
	"context"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// memory is what a mixer keeps of one sequence. A pass at position 0 starts afresh, whatever it holds.
type memory struct {
	// cache has a row for each token. A pass writes only those of its own tokens, so it is undone by forgetting them.
	cache []hal.Tensor
	// state has a fixed size. A pass overwrites it, so only a copy brings it back.
	state []hal.Tensor
}

// memoryForms describes the tensors of a memory. Those of the cache lack their first axis.
type memoryForms struct{ cache, state []form }

// form is a tensor's type and shape.
type form struct {
	dtype hal.DType
	shape []int
}

func bytesOf(forms []form) (total int) {
	for _, f := range forms {
		total += product(f.shape) * f.dtype.Size()
	}
	return total
}

// allocate returns a tensor of each form, behind any outer axes, or none.
func allocate(device *hal.Device, forms []form, outer ...int) ([]hal.Tensor, error) {
	var tensors []hal.Tensor
	for _, f := range forms {
		t, err := device.NewTensor(f.dtype, slices.Concat(outer, f.shape)...)
		if err != nil {
			closeAll(tensors)
			return nil, err
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

func closeAll(tensors []hal.Tensor) {
	for _, t := range tensors {
		t.Close()
	}
}

// grow makes room for capacity tokens, and keeps the first length of them. After an error those are still there.
func (m *memory) grow(ctx context.Context, device *hal.Device, forms memoryForms, length, capacity int) (err error) {
	if m.state == nil {
		if m.state, err = allocate(device, forms.state); err != nil {
			return err
		}
	}
	// A growth that failed at a later block has left this one large.
	if len(forms.cache) == 0 || m.cache != nil && m.cache[0].Dim(0) >= capacity {
		return nil
	}
	grown, err := allocate(device, forms.cache, capacity)
	if err != nil {
		return err
	}
	if length > 0 {
		cmd := device.Commands()
		defer cmd.Close()
		copyAll(cmd, rowsOf(grown, 0, length), rowsOf(m.cache, 0, length))
		if err := cmd.Run(ctx); err != nil {
			closeAll(grown)
			return err
		}
	}
	closeAll(m.cache)
	m.cache = grown
	return nil
}

func (m *memory) close() {
	closeAll(m.cache)
	closeAll(m.state)
	*m = memory{}
}

func rowsOf(tensors []hal.Tensor, from, to int) []hal.Tensor {
	rows := make([]hal.Tensor, len(tensors))
	for i, t := range tensors {
		rows[i] = t.Slice(0, from, to)
	}
	return rows
}

func copyAll(cmd *hal.Commands, to, from []hal.Tensor) {
	for i, t := range from {
		// Rows of F16 need not be the whole words that a plain copy takes.
		if t.DType() == hal.F16 {
			kernels.Copy(cmd, to[i], t)
		} else {
			cmd.Copy(to[i], t)
		}
	}
}

// snapshot is room for a copy of some tensors, and the work that fills it and that puts it back.
type snapshot struct {
	copies        []hal.Tensor
	save, restore *hal.Commands
}

func newSnapshot(device *hal.Device, tensors []hal.Tensor) (*snapshot, error) {
	forms := make([]form, len(tensors))
	for i, t := range tensors {
		forms[i] = form{t.DType(), t.Shape()}
	}
	copies, err := allocate(device, forms)
	if err != nil {
		return nil, err
	}
	s := &snapshot{copies: copies, save: device.Commands(), restore: device.Commands()}
	copyAll(s.save, copies, tensors)
	copyAll(s.restore, tensors, copies)
	if err := cmp.Or(s.save.Err(), s.restore.Err()); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *snapshot) close() {
	if s != nil {
		s.save.Close()
		s.restore.Close()
		closeAll(s.copies)
	}
}
