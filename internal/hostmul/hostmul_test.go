package hostmul

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/cast"
	"github.com/weft/weft/internal/parallel"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/quant"
)

var formatNames = []string{
	"f32", "f16", "bf16", "affine4", "affine4_g32_f16", "affine4_g128_f32", "affine8", "affine8_g32_f32", "q4tp", "q8row", "q8_2f",
}

var random = rand.New(rand.NewPCG(1, 2))

func randomValues(count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func randomMatrix(t testing.TB, name string, rows, cols int) quant.Matrix {
	return matrixOf(t, name, randomValues(rows*cols), cols)
}

func matrixOf(t testing.TB, name string, values []float32, cols int) quant.Matrix {
	format, err := quant.ParseFormat(name)
	require.NoError(t, err)
	m, err := quant.Convert(quant.Matrix{Format: quant.F32, Rows: len(values) / cols, Cols: cols, Data: cast.Bytes(values)}, format)
	require.NoError(t, err)
	return m
}

// multiply adds x·mᵀ to y, so that a sum which is stored twice shows. It cuts the work into ranges of one size.
func multiply(y, x []float32, m quant.Matrix, width, rangeSize int) {
	Product{
		Weights: m, Tokens: len(x) / width, Width: width,
		Load: func(values []float32, token int) { copy(values, x[token*width:]) },
		Store: func(token, row int, sums []float32) {
			for i, sum := range sums {
				y[token*m.Rows+row+i] += sum
			}
		},
		Parallel: func(n int, work func(from, to int)) { parallel.Ranges(n, rangeSize, work) },
	}.Run()
}

func exactProduct(t *testing.T, x []float32, m quant.Matrix, width int) []float64 {
	decoded, err := m.Decode()
	require.NoError(t, err)
	y := make([]float64, len(x)/width*m.Rows)
	for i := range y {
		for k := range width {
			y[i] += float64(x[i/m.Rows*width+k]) * float64(decoded[i%m.Rows*m.Cols+k])
		}
	}
	return y
}

func TestProductsAgreeWithFloat64(t *testing.T) {
	shapes := []struct{ tokens, rows, cols, width int }{
		{1, 1, 128, 128},
		{1, 91, 1152, 1152},
		{fewTokens, 7, 384, 356},
		{fewTokens + 1, panelRows + 7, panelDepth + 128, panelDepth + 128},
		{2*stripTokens + 3, 5, 2*panelDepth + 128, 2*panelDepth + 100},
		{batchTokens + 1, 7, 128, 128},
		{batchTokens + fewTokens + 1, 2, 128, 128},
	}
	for _, name := range formatNames {
		for _, s := range shapes {
			t.Run(fmt.Sprint(name, s), func(t *testing.T) {
				m, x := randomMatrix(t, name, s.rows, s.cols), randomValues(s.tokens*s.width)
				got, inOneRange := make([]float32, s.tokens*s.rows), make([]float32, s.tokens*s.rows)
				multiply(got, x, m, s.width, 1)
				require.InDeltaSlice(t, exactProduct(t, x, m, s.width), got, 1e-5*math.Sqrt(float64(s.width)))
				multiply(inOneRange, x, m, s.width, s.tokens*s.rows)
				assert.Equal(t, got, inOneRange)
			})
		}
	}
}

// Scratch memory is reused, and the tokens of a strip share registers.
func TestANaNStaysInItsToken(t *testing.T) {
	const rows, cols, width = 7, 64, 60
	m := randomMatrix(t, "affine4", rows, cols)
	for _, tokens := range []int{2, fewTokens + 1} {
		poison := make([]float32, 2*stripTokens*cols)
		for i := range poison {
			poison[i] = float32(math.NaN())
		}
		multiply(make([]float32, 2*stripTokens*rows), poison, m, cols, 1)

		x, y := randomValues(tokens*width), make([]float32, tokens*rows)
		x[width-1] = poison[0]
		multiply(y, x, m, width, 1)
		for i, sum := range y {
			require.Equal(t, i < rows, math.IsNaN(float64(sum)), "sum %d of %d tokens", i, tokens)
		}
	}
}

// BenchmarkProduct reports multiplications a nanosecond on one core, with the weights in its caches.
func BenchmarkProduct(b *testing.B) {
	const rows, cols = 1024, 1024
	for _, name := range formatNames {
		m := randomMatrix(b, name, rows, cols)
		for _, tokens := range []int{1, fewTokens, fewTokens + 1, batchTokens} {
			b.Run(fmt.Sprintf("%s/%d", name, tokens), func(b *testing.B) {
				x, y := randomValues(tokens*cols), make([]float32, tokens*rows)
				for b.Loop() {
					multiply(y, x, m, cols, rows)
				}
				b.ReportMetric(float64(b.N*tokens*rows*cols)/float64(b.Elapsed()), "products/ns")
			})
		}
	}
}

// Where the inputs have a mean, the sums over the codes and over the biases grow with the row, and nearly cancel.
func TestLongRowsOfInputsWithAMean(t *testing.T) {
	const rows, cols = 2*simd.DotRows + 1, 32 << 10
	x := randomValues(cols)
	for i := range x {
		x[i] += 10
	}
	for _, name := range []string{"affine4_g32_f32", "affine8_g32_f32", "q4tp", "q8row"} {
		m := randomMatrix(t, name, rows, cols)
		if m.Format.ScaleFormat() != 0 {
			// These are the scales and the biases of an encoder that starts from each group's least weight.
			for i, scale := range cast.Slice[float32](m.Scales) {
				scale = max(scale, -scale)
				cast.Slice[float32](m.Scales)[i], cast.Slice[float32](m.Biases)[i] = scale, -scale*float32(int(1)<<m.Format.Bits()-1)/2
			}
			for i := range m.Data {
				m.Data[i] = byte(random.Uint32())
			}
		}
		got := make([]float32, rows)
		multiply(got, x, m, cols, 1)
		assert.Less(t, reference.RelativeError(got, exactProduct(t, x, m, cols)), 1e-5, name)
	}
}

// The sums over the bare codes overflow before the product does.
func TestHugeInputsGiveTheRightSumsOrNone(t *testing.T) {
	const rows, cols = simd.DotRows + 1, 1024
	for _, name := range formatNames {
		m := randomMatrix(t, name, rows, cols)
		for _, size := range []float32{1e33, 1e35, 1e36, 1e37} {
			x, got := randomValues(cols), make([]float32, rows)
			simd.Scale(x, x, size)
			multiply(got, x, m, cols, 1)
			for row, want := range exactProduct(t, x, m, cols) {
				if finite := math.Abs(float64(got[row])) <= math.MaxFloat32; finite || size < 1e34 {
					assert.InDelta(t, want, got[row], 1e-5*math.Sqrt(cols)*float64(size), "%s at %g", name, size)
				}
			}
		}
	}
}

// The codes and the biases are summed apart, so an input leaves its rounding error behind even where its weight is 0.
func TestAnOutlierWithoutWeightCostsOnlyItsRounding(t *testing.T) {
	const rows, cols, column, outlier = simd.DotRows + 1, 1024, 5, 1e6
	values, x := randomValues(rows*cols), randomValues(cols)
	x[column] = outlier
	for row := range rows {
		values[row*cols+column] = 0
	}
	largest := float64(max(slices.Max(values), -slices.Min(values)))
	for _, name := range formatNames {
		m, got := matrixOf(t, name, values, cols), make([]float32, rows)
		multiply(got, x, m, cols, 1)
		assert.InDeltaSlice(t, exactProduct(t, x, m, cols), got, 1e-6*outlier*largest, name)
	}
}
