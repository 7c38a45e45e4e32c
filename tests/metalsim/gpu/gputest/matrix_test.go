package gputest

import (
	"math"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
)

// randomMatrix has values that bfloat and half both hold exactly.
func randomMatrix(seed uint64, count int) []float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.IntN(511)-255) / 64
	}
	return values
}

// timesTransposed returns x·wᵀ.
func timesTransposed(x, w []float32, inputs int) []float64 {
	tokens, rows := len(x)/inputs, len(w)/inputs
	y := make([]float64, tokens*rows)
	for i := range y {
		for k := range inputs {
			y[i] += float64(x[i/rows*inputs+k]) * float64(w[i%rows*inputs+k])
		}
	}
	return y
}

func TestMatrixProduct(t *testing.T) {
	const side = 16
	x, w := randomMatrix(1, side*side), randomMatrix(2, side*side)
	want := timesTransposed(x, w, side)
	for i := range side {
		want[i*side+i] += 2
	}
	g := openGPU(t)
	for _, element := range []string{"half", "bfloat", "float"} {
		g.compile("#define ELEMENT "+element+"\n"+readFile(t, "testdata/matrices.metal"), false)
		for _, descending := range bothWays {
			for _, rowMajor := range bothWays {
				g.bind(x, w, make([]float32, side*side))
				g.run(launch{kernel: "product", threads: [3]int{128}, descending: descending, rowMajor: rowMajor})
				assert.InDeltaSlice(t, want, read[float32](g, 2), 1e-5, element)
			}
		}
	}
}

func TestFragmentLayouts(t *testing.T) {
	// The lane that holds each pair of a row on Apple's GPUs.
	apple := []int{
		0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15,
		16, 17, 24, 25, 18, 19, 26, 27, 20, 21, 28, 29, 22, 23, 30, 31,
	}
	x := randomMatrix(3, 64)
	g := load(t, "#define ELEMENT half\n"+readFile(t, "testdata/matrices.metal"))
	g.bind(x, x, make([]float32, 64))

	g.run(one("held", 32))
	held := read[[2]float32](g, 2)
	for pair, lane := range apple {
		assert.Equal(t, x[2*pair:2*pair+2], held[lane][:])
	}
	g.run(launch{kernel: "held", threads: [3]int{32}, rowMajor: true})
	assert.Equal(t, x, read[float32](g, 2))
}

// A stagedProblem is a product for one of weft's own kernels, whose tiles are 64 each way.
type stagedProblem struct {
	tokens, rows, inputs int
	x, w                 []float32
}

const stagedKernel = "../../../../msl/generated/matmul_staged_f16.metal"

func newStagedProblem(tokens, rows, inputs int) stagedProblem {
	return stagedProblem{tokens, rows, inputs, randomMatrix(4, tokens*inputs), randomMatrix(5, rows*inputs)}
}

func (p stagedProblem) bind(g *gpu) launch {
	steps := p.inputs / 64
	// The tokens are laid out as [token / 8][step][token % 8][64 inputs].
	table := make([]float16.Float16, len(p.x))
	for i, value := range toHalves(p.x) {
		token, input := i/p.inputs, i%p.inputs
		table[((token/8*steps+input/64)*8+token%8)*64+input%64] = value
	}
	scales := make([]float32, p.tokens)
	for i := range scales {
		scales[i] = 1
	}
	params := []uint32{uint32(p.rows), uint32(p.inputs / 8), uint32(p.tokens), uint32(p.rows), math.Float32bits(1), uint32(steps)}
	g.bind(params, toHalves(p.w), make([]float32, p.tokens*p.rows), table, scales)
	return launch{kernel: "main_", groups: [3]int{p.tokens / 64, p.rows / 64}, threads: [3]int{128}}
}

func TestEachBarrierOfARealKernelIsNeeded(t *testing.T) {
	source := readFile(t, stagedKernel)
	problem := newStagedProblem(64, 64, 128)
	want := timesTransposed(problem.x, problem.w, problem.inputs)
	g := load(t, source)
	isRight := func(l launch) bool {
		g.run(l)
		for i, got := range read[float32](g, 2) {
			if !(math.Abs(float64(got)-want[i]) < 1e-3) {
				return false
			}
		}
		return true
	}
	l := problem.bind(g)
	require.True(t, isRight(l) && isRight(l.inOrder(true)), "the control")

	barriers := regexp.MustCompile(`threadgroup_barrier\(.*\);`).FindAllStringIndex(source, -1)
	require.NotEmpty(t, barriers)
	for _, barrier := range barriers {
		g.compile(source[:barrier[0]]+source[barrier[1]:], false)
		assert.ErrorContains(t, g.try(l), "race: ")
		assert.ErrorContains(t, g.try(l.inOrder(true)), "race: ")

		unwatched := l
		unwatched.ignoreRaces = true
		assert.False(t, isRight(unwatched) && isRight(unwatched.inOrder(true)), "the numbers show it too")
	}
}

func BenchmarkStagedMatmul(b *testing.B) {
	g := load(b, readFile(b, stagedKernel))
	problem := newStagedProblem(256, 256, 1024)
	l := problem.bind(g)
	g.run(l)
	for b.Loop() {
		g.run(l)
	}
	b.ReportMetric(float64(b.N*problem.tokens*problem.rows*problem.inputs)/b.Elapsed().Seconds()/1e6, "M-multiply-adds/s")
}

func BenchmarkDispatch(b *testing.B) {
	for name, groups := range map[string]int{"256 threads": 1, "1048576 threads": 4096} {
		b.Run(name, func(b *testing.B) {
			g := load(b, preamble+"kernel void fill(device uint* y [[buffer(0)]], uint id [[thread_position_in_grid]]) { y[id] = id; }")
			g.bind(make([]uint32, 256*groups))
			l := launch{kernel: "fill", groups: [3]int{groups}, threads: [3]int{256}}
			g.run(l)
			for b.Loop() {
				g.run(l)
			}
		})
	}
}
