package kernels

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/hal"
)

// ScanState is what a MIMO scan keeps of each sequence between calls. All zeros is a fresh sequence.
//
// Its parts are ordinary tensors: hal.Read saves them and hal.Write restores them, on any backend.
type ScanState struct {
	// Phase is U32 [sequences, H, A], the angle θ in units of 2π/2³². Unlike a
	// float, it gathers no error from being added to. It is absent without angles.
	Phase hal.Tensor
	// Matrix is F32 [sequences, H, P, N], the state S.
	Matrix hal.Tensor
	// Key is F32 [sequences, R, H, N], the last token's keys after the bias and the rotation.
	Key hal.Tensor
	// X is F32 [sequences, H, P], the last token's X.
	X hal.Tensor
}

// ScanShape holds the sizes of a ScanState.
type ScanShape struct {
	Sequences  int
	Heads      int // H
	HeadWidth  int // P
	StateWidth int // N
	Angles     int // A, which may be 0
	Rank       int // R
}

// NewScanState returns the state of fresh sequences. Close frees it.
func NewScanState(ctx context.Context, device *hal.Device, shape ScanShape) (ScanState, error) {
	var err error
	state := newScanState(shape, func(dtype hal.DType, shape ...int) (t hal.Tensor) {
		if err == nil {
			t, err = device.NewTensor(dtype, shape...)
		}
		if err == nil {
			err = hal.Write(ctx, t, make([]byte, t.Span()))
		}
		return t
	})
	if err != nil {
		state.Close()
		return ScanState{}, fmt.Errorf("NewScanState: %+v: %w", shape, err)
	}
	return state, nil
}

func newScanState(shape ScanShape, allocate func(hal.DType, ...int) hal.Tensor) (state ScanState) {
	if shape.Angles != 0 {
		state.Phase = allocate(hal.U32, shape.Sequences, shape.Heads, shape.Angles)
	}
	state.Matrix = allocate(hal.F32, shape.Sequences, shape.Heads, shape.HeadWidth, shape.StateWidth)
	state.Key = allocate(hal.F32, shape.Sequences, shape.Rank, shape.Heads, shape.StateWidth)
	state.X = allocate(hal.F32, shape.Sequences, shape.Heads, shape.HeadWidth)
	return state
}

// Slice returns a view of the state of the sequences in [from, to).
func (s ScanState) Slice(from, to int) ScanState {
	for _, part := range s.parts() {
		*part = part.Slice(0, from, to)
	}
	return s
}

// Close frees the state's tensors, and so every view of them.
func (s ScanState) Close() error {
	var err error
	for _, part := range s.parts() {
		if !part.IsZero() {
			err = errors.Join(err, part.Close())
		}
	}
	return err
}

// CopyScanState records to = from, for states of one shape. It forks a sequence, or takes one back to an earlier point.
func CopyScanState(cmd *hal.Commands, to, from ScanState) {
	copyPart := func(name string, dtype hal.DType, to, from hal.Tensor) {
		record(cmd, "CopyScanState", func(o *op) {
			o.tensor("to."+name, to, dtype)
			o.tensor("from."+name, from, dtype)
			o.shape("to."+name, to, from.Shape()...)
			o.apartOrSame("to."+name, to, "from."+name, from)
		}, func(*op) { Copy(cmd, to, from) })
	}
	if !to.Phase.IsZero() || !from.Phase.IsZero() {
		copyPart("Phase", hal.U32, to.Phase, from.Phase)
	}
	copyPart("Matrix", hal.F32, to.Matrix, from.Matrix)
	copyPart("Key", hal.F32, to.Key, from.Key)
	copyPart("X", hal.F32, to.X, from.X)
}

func (s *ScanState) parts() []*hal.Tensor { return []*hal.Tensor{&s.Phase, &s.Matrix, &s.Key, &s.X} }
