package cases

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
)

// tolerance is the relative error that an operation may have in f32.
type tolerance float64

const (
	exact       tolerance = 0
	elementwise tolerance = 1e-5
	summed      tolerance = 1e-4
	withF16     tolerance = 1e-3 // as an operand or as the output
	scanWithF16 tolerance = 3e-3 // as operands of a scan's chain of products
	withBF16    tolerance = 5e-3 // as an operand
)

// output is a tensor and what it must hold.
type output struct {
	placed
	tolerance     tolerance
	onMatrixUnits tolerance // 0 means withF16
	isPhase       bool      // want gives radians, and whole turns do not count
	want          func(row int) []float64
	wantAll       func(rows []int) [][]float64 // if set, in the place of want
	// alsoRight, if set, excuses an element that differs from want's, as where rounding decides a near tie.
	alsoRight func(row, column int, got float64) bool
}

func (r *rig) verify(programs []hal.Program) (Result, error) {
	result := Result{Programs: programs}
	for i, out := range r.outputs {
		memory, err := hal.Read[byte](r.ctx, out.buffer)
		if err != nil {
			return result, err
		}
		found, allowed := out.relativeError(memory), r.allowed(out, programs)
		if found >= result.Error {
			result.Error, result.Tolerance = found, float64(allowed)
		}
		if err := out.checkWrites(memory); err != nil {
			return result, fmt.Errorf("output %d: %w", i, err)
		}
		if err := (Result{Error: found, Tolerance: float64(allowed)}).check(fmt.Sprint("output ", i)); err != nil {
			return result, err
		}
	}
	return result, nil
}

// allowed returns the tolerance of the narrowest type that an output has passed through.
func (r *rig) allowed(out *output, programs []hal.Program) tolerance {
	roundsToBF16 := func(program hal.Program) bool { return UsesBF16(program) && program.Constants["SPLIT"] == false }
	switch {
	case out.tolerance == exact:
		return exact
	case slices.ContainsFunc(programs, roundsToBF16) && !r.forbidsBF16Error:
		return withBF16
	case out.dtype == hal.F16 || slices.ContainsFunc(programs, usesF16):
		return cmp.Or(out.onMatrixUnits, withF16)
	}
	return out.tolerance
}

// UsesMatrixUnits reports whether one of weft's own programs is a variant for matrix units.
func UsesMatrixUnits(program hal.Program) bool { return usesF16(program) || UsesBF16(program) }

func usesF16(program hal.Program) bool { return program.Constants["FRAGMENT_M"] != nil }

// UsesBF16 reports whether one of weft's own programs gives the matrix units bf16.
func UsesBF16(program hal.Program) bool { return program.Path == "packed_matmul.metal" }

// checkedRows returns all rows of a small output, and the first, the last and an even sample of a large one.
func (out *output) checkedRows() []int {
	const maxElements, maxRows = 1 << 17, 1024
	rows := out.length() / out.width()
	count := min(rows, maxRows, max(4, maxElements/out.width()))
	checked := make([]int, count)
	for i := 1; i < count; i++ {
		checked[i] = i * (rows - 1) / (count - 1)
	}
	return checked
}

func (out *output) wanted(rows []int) [][]float64 {
	if out.wantAll != nil {
		return out.wantAll(rows)
	}
	return eachOf(rows, out.want)
}

func (out *output) relativeError(memory []byte) float64 {
	rows := out.checkedRows()
	want := slices.Concat(out.wanted(rows)...)
	got := make([]float64, 0, len(want))
	for _, row := range rows {
		for column := range out.width() {
			value := decode(out.dtype, out.get(memory, row, column))
			if out.alsoRight != nil && value != want[len(got)] && out.alsoRight(row, column, value) {
				value = want[len(got)]
			}
			got = append(got, value)
		}
	}
	if out.isPhase {
		got, want = onCircle(reference.Scale(got, reference.RadiansPerPhase)), onCircle(want)
	}
	return reference.RelativeError(got, want)
}

// onCircle returns a point for each angle. Their relative error is the angles' root mean square error.
func onCircle(angles []float64) (points []float64) {
	for _, angle := range angles {
		points = append(points, math.Cos(angle), math.Sin(angle))
	}
	return points
}

// checkWrites checks that every element was written and nothing else was. It spoils memory.
func (out *output) checkWrites(memory []byte) error {
	unwritten := make([]int, out.length()/out.width())
	out.eachRow(func(row int) { unwritten[row] = out.poisonRow(memory, row) })
	for row, column := range unwritten {
		if column >= 0 {
			return fmt.Errorf("column %d of row %d was not written", column, row)
		}
	}
	for from := 0; from < len(memory); from += len(poisoned) {
		piece := memory[from:min(from+len(poisoned), len(memory))]
		if bytes.HasPrefix(poisoned, piece) {
			continue
		}
		for at, value := range piece {
			if value != poisoned[at] {
				return fmt.Errorf("byte %d from the first element was written, and is none of the output's", from+at-out.offset)
			}
		}
	}
	return nil
}
