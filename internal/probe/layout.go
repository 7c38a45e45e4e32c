package probe

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/wgsl"
)

var library = hal.NewLibrary(wgsl.Files)

// maxElements is SIZE in probe.wgsl.
const maxElements = 256

// findLayouts fills in the layouts of the matrix shapes, and drops a shape whose probe cannot run.
func findLayouts(ctx context.Context, info driver.Info, opened driver.Device, caps *driver.Capabilities) (notes []string) {
	device := borrow(info, opened, *caps)
	defer device.Close()
	var shapes []driver.MatrixShape
	for _, shape := range caps.Matrices {
		if lanes := caps.SubgroupSize; probeable(shape, lanes) {
			held, err := runProbe(ctx, device, shape)
			if err != nil {
				notes = append(notes, fmt.Sprintf("matrix shape %d×%d×%d: not used, after its probe failed: %v", shape.M, shape.N, shape.K, err))
				continue
			}
			shape.Left = fitLayout(held, shape.M, shape.K, lanes)
			shape.Right = fitLayout(held[maxElements:], shape.K, shape.N, lanes)
			shape.Result = fitLayout(held[2*maxElements:], shape.M, shape.N, lanes)
		}
		shapes = append(shapes, shape)
	}
	caps.Matrices = shapes
	return notes
}

func probeable(shape driver.MatrixShape, lanes int) bool {
	for _, size := range []int{shape.M * shape.K, shape.K * shape.N, shape.M * shape.N} {
		if lanes == 0 || size < lanes || size > maxElements || bits.OnesCount(uint(size)) != 1 {
			return false
		}
	}
	return true
}

// Program returns the kernel that probes one shape.
func Program(shape driver.MatrixShape, lanes int) hal.Program {
	constants := map[string]any{"FRAGMENT_M": shape.M, "FRAGMENT_N": shape.N, "FRAGMENT_K": shape.K, "SUBGROUP": lanes}
	return hal.Program{Library: library, Path: "probe.wgsl", Constants: constants}
}

func runProbe(ctx context.Context, device *hal.Device, shape driver.MatrixShape) ([]float32, error) {
	cmd := device.Commands()
	defer cmd.Close()
	held := make([]float32, 3*maxElements)
	tensor := cmd.Scratch(hal.F32, len(held))
	cmd.Dispatch(hal.Dispatch{
		Program: Program(shape, device.Capabilities().SubgroupSize),
		Grid:    []int{1},
		Out:     map[string]hal.Tensor{"held": tensor},
	})
	hal.Download(cmd, held, tensor)
	return held, cmd.Run(ctx)
}

// fitLayout returns the layout under which each bit of lane·length + element is one bit of the
// row-major index that the lane held there. If there is none, the layout is empty.
func fitLayout(held []float32, rows, cols, lanes int) driver.FragmentLayout {
	size := rows * cols
	var layout driver.FragmentLayout
	covered := 0
	for bit := 1; bit < size; bit *= 2 {
		index := int(held[bit])
		if float32(index) != held[bit] || index < 1 || index >= size || index&(index-1) != 0 || covered&index != 0 {
			return driver.FragmentLayout{}
		}
		covered |= index
		if cell := (driver.Cell{Row: index / cols, Col: index % cols}); bit < size/lanes {
			layout.Element = append(layout.Element, cell)
		} else {
			layout.Lane = append(layout.Lane, cell)
		}
	}
	for place, index := range held[:size] {
		predicted := float32(0)
		for rest := place; rest != 0; rest &= rest - 1 {
			predicted += held[rest&-rest]
		}
		if index != predicted {
			return driver.FragmentLayout{}
		}
	}
	return layout
}
