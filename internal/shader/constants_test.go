package shader_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/ir"
)

func TestConstantAssertionsHold(t *testing.T) {
	for _, path := range []string{"constants/operators.wgsl", "constants/builtins.wgsl"} {
		_, err := shader.Compile(os.DirFS("testdata"), path, shader.Options{})
		assert.NoError(t, err)
	}
}

func compileStatements(body string) (*ir.Module, error) {
	return shader.Compile(sources{"main.wgsl": kernel(body)}.fs(), "main.wgsl", shader.Options{})
}

func TestIntegerArithmeticIsExactOrRefused(t *testing.T) {
	operators := map[string]func(z, a, b *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo,
		"&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor,
	}
	ranges := map[string][2]int64{
		"":    {math.MinInt64, math.MaxInt64},
		"i32": {math.MinInt32, math.MaxInt32},
		"u32": {0, math.MaxUint32},
	}
	for typeName, bounds := range ranges {
		low, high := bounds[0], bounds[1]
		spell := func(n int64) string {
			if n < 0 { // the lowest has no positive twin to negate
				return fmt.Sprintf("%s(%d - 1)", typeName, n+1)
			}
			return fmt.Sprintf("%s(%d)", typeName, n)
		}
		root := int64(math.Sqrt(float64(high)))
		edges := []int64{low, low + 1, max(low, -1), 0, 1, 2, root, root + 1, high - 1, high}
		for op, reference := range operators {
			for i := range len(edges) * len(edges) {
				a, b := edges[i/len(edges)], edges[i%len(edges)]
				if op == "/" && b == 0 {
					continue
				}
				expr := fmt.Sprintf("(%s %s %s)", spell(a), op, spell(b))
				want := reference(new(big.Int), big.NewInt(a), big.NewInt(b))
				if want.IsInt64() && low <= want.Int64() && want.Int64() <= high {
					_, err := compileStatements("const_assert " + expr + " == " + spell(want.Int64()) + ";")
					require.NoError(t, err, expr)
				} else {
					_, err := compileStatements("_ = " + expr + ";")
					require.ErrorContains(t, err, "overflows", expr)
				}
			}
		}
	}
}

func TestFloatsRoundToNearestEven(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	expect := func(typeName string, x float64, want float32) {
		module, err := compileStatements(fmt.Sprintf("let x: %s = %x;", typeName, x))
		if math.IsInf(float64(want), 0) {
			require.ErrorContains(t, err, "does not fit", "%x", x)
			return
		}
		require.NoError(t, err)
		require.Equal(t, math.Float32bits(want), module.Entry.Body[0].(*ir.Let).Init.(*ir.Literal).Bits, "%x", x)
	}
	for range 2000 {
		// Two bits more than the type holds make ties common.
		half := math.Ldexp(float64(random.IntN(1<<14)-1<<13), random.IntN(48)-40)
		expect("f16", half, float16.Fromfloat32(float32(half)).Float32())
		single := math.Ldexp(float64(random.IntN(1<<27)-1<<26), random.IntN(280)-180)
		expect("f32", single, float32(single))
	}
}
