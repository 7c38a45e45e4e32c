package hal_test

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/hal"
)

// checkProperty is rapid.Check with a fixed seed, unless -rapid.seed gives one.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
		require.NoError(t, flag.Set("rapid.checks", "1000"))
	}
	rapid.Check(t, property)
}

// model is a view as the address in bytes of each element, in row-major order.
type model struct {
	shape     []int
	addresses []int
}

// indices lists the positions of a shape in row-major order.
func indices(shape []int) [][]int {
	all := [][]int{nil}
	for _, n := range shape {
		var longer [][]int
		for _, index := range all {
			for i := range n {
				longer = append(longer, append(slices.Clone(index), i))
			}
		}
		all = longer
	}
	return all
}

func build(shape []int, address func(index []int) int) model {
	m := model{shape: shape}
	for _, index := range indices(shape) {
		m.addresses = append(m.addresses, address(index))
	}
	return m
}

func strided(offset, size int, shape, strides []int) model {
	return build(shape, func(index []int) int {
		address := offset
		for axis, i := range index {
			address += i * strides[axis] * size
		}
		return address
	})
}

func modelOf(t hal.Tensor) model {
	strides := make([]int, t.Rank())
	for axis := range strides {
		strides[axis] = t.Stride(axis)
	}
	return strided(t.Offset(), t.DType().Size(), t.Shape(), strides)
}

func (m model) at(index []int) int {
	flat := 0
	for axis, i := range index {
		flat = flat*m.shape[axis] + i
	}
	return m.addresses[flat]
}

// hasStrides reports whether any strides give these addresses.
func (m model) hasStrides() bool {
	strides := make([]int, len(m.shape))
	for axis, n := range m.shape {
		neighbour := make([]int, len(m.shape))
		neighbour[axis] = min(1, n-1)
		strides[axis] = m.at(neighbour) - m.addresses[0]
	}
	return slices.Equal(m.addresses, strided(m.addresses[0], 1, m.shape, strides).addresses)
}

func bytesOf(t hal.Tensor) []int {
	var covered []int
	for _, address := range modelOf(t).addresses {
		for i := range t.DType().Size() {
			covered = append(covered, address+i)
		}
	}
	return covered
}

// drawFactors returns a shape with count elements.
func drawFactors(t *rapid.T, count int) []int {
	var shape []int
	for range rapid.IntRange(0, 3).Draw(t, "axes") {
		var divisors []int
		for n := 1; n <= count; n++ {
			if count%n == 0 {
				divisors = append(divisors, n)
			}
		}
		n := rapid.SampledFrom(divisors).Draw(t, "length")
		shape, count = append(shape, n), count/n
	}
	return append(shape, count)
}

// drawStep takes a view of a view, and checks it against the same step on the model.
func drawStep(t *rapid.T, view hal.Tensor) hal.Tensor {
	before, shape, rank := modelOf(view), view.Shape(), view.Rank()
	given := rapid.IntRange(-rank, rank-1).Draw(t, "axis")
	axis := (given + rank) % rank
	var want model
	switch rapid.SampledFrom([]string{"slice", "transpose", "reshape"}).Draw(t, "step") {
	case "slice":
		from := rapid.IntRange(0, shape[axis]-1).Draw(t, "from")
		shape[axis] = rapid.IntRange(1, shape[axis]-from).Draw(t, "length")
		view = view.Slice(given, from, from+shape[axis])
		want = build(shape, func(index []int) int { index[axis] += from; return before.at(index) })
	case "transpose":
		other := rapid.IntRange(0, rank-1).Draw(t, "other")
		shape[axis], shape[other] = shape[other], shape[axis]
		view = view.Transpose(given, other)
		want = build(shape, func(index []int) int { index[axis], index[other] = index[other], index[axis]; return before.at(index) })
	case "reshape":
		want = model{shape: drawFactors(t, view.Len()), addresses: before.addresses}
		if !want.hasStrides() {
			require.ErrorIs(t, view.Reshape(want.shape...).Err(), hal.ErrInvalid)
			return view
		}
		view = view.Reshape(want.shape...)
	}
	require.NoError(t, view.Err())
	require.Equal(t, want, modelOf(view))
	return view
}

const arenaBytes = 251

// newArena returns a tensor in which each byte is its own address.
func newArena(t *testing.T) hal.Tensor {
	data := make([]byte, arenaBytes)
	for address := range data {
		data[address] = byte(address)
	}
	arena, err := hal.FromSlice(t.Context(), newRig(t, "cpu").device, hal.U8, data, len(data))
	require.NoError(t, err)
	return arena
}

var anyType = rapid.SampledFrom([]hal.DType{hal.F32, hal.F16, hal.U8})

func drawView(t *rapid.T, arena hal.Tensor) hal.Tensor {
	dtype := anyType.Draw(t, "dtype")
	shape := drawFactors(t, rapid.SampledFrom([]int{48, 36, 30, 7, 1}).Draw(t, "count"))
	view := arena.View(dtype, dtype.Size()*rapid.IntRange(0, 14).Draw(t, "offset"), shape, nil)
	require.NoError(t, view.Err())
	for range rapid.IntRange(0, 5).Draw(t, "steps") {
		view = drawStep(t, view)
	}
	return view
}

func TestViewsReachTheRightElements(t *testing.T) {
	arena := newArena(t)
	checkProperty(t, func(t *rapid.T) {
		view := drawView(t, arena)
		covered := bytesOf(view)
		got, err := hal.Read[byte](t.Context(), view)
		require.NoError(t, err)
		require.Len(t, got, len(covered))
		for i, address := range covered {
			require.Equal(t, byte(address), got[i])
		}
		require.Equal(t, slices.Max(covered)+1-view.Offset(), view.Span())
		require.Equal(t, slices.IsSorted(covered) && len(covered) == view.Span(), view.Contiguous())
	})
}

func TestOverlapsAndSame(t *testing.T) {
	arena := newArena(t)
	checkProperty(t, func(t *rapid.T) {
		a := drawView(t, arena)
		b := drawStep(t, a)
		if rapid.Bool().Draw(t, "unrelated") {
			b = drawView(t, arena)
		}
		if shared := shareAny(bytesOf(a), bytesOf(b)); shared || a.Contiguous() && b.Contiguous() {
			require.Equal(t, shared, a.Overlaps(b))
		}
		require.Equal(t, a.Overlaps(b), b.Overlaps(a))
		same := a.DType() == b.DType() && slices.Equal(a.Shape(), b.Shape()) && slices.Equal(bytesOf(a), bytesOf(b))
		require.Equal(t, same, a.Same(b))
	})
	require.False(t, arena.Overlaps(newArena(t)))
}

func TestDisjointSlicesOfAPanelDoNotOverlap(t *testing.T) {
	arena := newArena(t)
	checkProperty(t, func(t *rapid.T) {
		panel := arena.View(anyType.Draw(t, "dtype"), 4, drawFactors(t, 60), nil)
		axis := rapid.IntRange(0, panel.Rank()-1).Draw(t, "axis")
		if n := panel.Dim(axis); n > 1 {
			cut := rapid.IntRange(1, n-1).Draw(t, "cut")
			require.False(t, panel.Slice(axis, 0, cut).Overlaps(panel.Slice(axis, cut, n).Transpose(0, -1)))
		}
	})
}

func TestHeadsOfAPaddedPanelDoNotOverlap(t *testing.T) {
	heads := newArena(t).View(hal.F16, 0, []int{3, 2, 6}, []int{13, 6, 1})
	require.NoError(t, heads.Err())
	require.False(t, heads.Slice(2, 0, 2).Overlaps(heads.Slice(2, 2, 4)))
	require.True(t, heads.Slice(2, 0, 3).Overlaps(heads.Slice(2, 2, 4)))
}

func TestViewAcceptsOnlyWhatFits(t *testing.T) {
	parent := newArena(t).Slice(0, 6, 200)
	checkProperty(t, func(t *rapid.T) {
		dtype, offset := anyType.Draw(t, "dtype"), rapid.IntRange(-2, 200).Draw(t, "offset")
		shape := rapid.SliceOfN(rapid.IntRange(1, 4), 1, 3).Draw(t, "shape")
		strides := rapid.SliceOfN(rapid.IntRange(-1, 40), len(shape), len(shape)).Draw(t, "strides")
		want := strided(6+offset, dtype.Size(), shape, strides)
		distinct := slices.Compact(slices.Sorted(slices.Values(want.addresses)))
		fits := len(distinct) == len(want.addresses) && distinct[0] >= 6 && slices.Max(distinct)+dtype.Size() <= 200
		fits = fits && distinct[0]%dtype.Size() == 0

		view := parent.View(dtype, offset, shape, strides)
		if view.Err() == nil {
			require.True(t, fits)
			require.Equal(t, want, modelOf(view))
			return
		}
		require.ErrorIs(t, view.Err(), hal.ErrInvalid)
		require.False(t, fits && slices.Min(strides) > 0 && slices.IsSorted(want.addresses), "a plain view was refused")
	})
}

func TestBadShapesAndViews(t *testing.T) {
	const huge = math.MaxInt
	r := newRig(t, "cpu")
	for _, shape := range [][]int{nil, {0}, {3, -1}, {huge}, {huge/2 + 1, 4}, {1 << 16, 1 << 16, 1 << 16, 1 << 16}} {
		_, err := r.device.NewTensor(hal.F32, shape...)
		require.ErrorIs(t, err, hal.ErrInvalid, "%v", shape)
	}
	_, err := r.device.NewTensor(hal.DType(9), 1)
	require.ErrorContains(t, err, "DType(9) is not an element type")

	x := r.tensor(hal.F32, 2, 4)
	for i, view := range []hal.Tensor{
		x.Slice(2, 0, 1), x.Slice(-3, 0, 1), x.Slice(math.MinInt, 0, 1), x.Slice(0, 1, 1), x.Slice(0, -1, 1), x.Slice(0, 0, huge),
		x.Transpose(0, 2), x.Transpose(huge, 0),
		x.Reshape(), x.Reshape(-2, -4), x.Reshape(9), x.Reshape(huge/2+2, 8),
		x.View(0, 0, []int{1}, nil), x.View(hal.U8, huge, []int{1}, nil), x.View(hal.U8, 0, []int{2}, []int{}),
		x.View(hal.F32, 0, []int{3}, []int{huge/2 + 1}), x.View(hal.F32, 0, []int{1}, []int{huge}),
	} {
		require.ErrorIs(t, view.Err(), hal.ErrInvalid, "view %d", i)
		require.Equal(t, view.Err(), view.Slice(0, 0, 1).Reshape(1).Err(), "the first error is kept")
		r.readFails(view, view.Err())
	}
}
