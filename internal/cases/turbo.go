package cases

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// turboArrays returns a random cache whose heads have entries of about a size. The codes are those of
// Gaussian values, since the speed of looking them up depends on that, with every byte thrown in.
func (r *rig) turboArrays(format reference.Turbo, size float64, sequences, tokens, heads, width int) (codes, norms array) {
	var pool [4096]float64
	for i := range pool {
		pool[i] = float64(i)
		if i > math.MaxUint8 && !r.dry {
			pool[i] = format.Pack([]int{format.Code(r.random.NormFloat64()), format.Code(r.random.NormFloat64())})[0]
		}
	}
	codes = r.drawn(hal.U8, func(random *rand.Rand) float64 { return pool[random.IntN(len(pool))] }, sequences, tokens, heads, width*format.Bits/8)

	count := 2
	if width < 512 {
		count, size = 1, size*math.Sqrt(float64(width))
	}
	return codes, r.drawn(hal.F32, func(random *rand.Rand) float64 { return size * (0.5 + random.Float64()) }, sequences, tokens, heads, count)
}

// turboCache is cache with Bits. Its heads are still transformed.
func (p Attention) turboCache(r *rig, size float64) (kernels.TurboCache, func(row int) []float64) {
	format := reference.Turbo{Bits: p.Bits}
	codes, norms := r.turboArrays(format, size, p.sequences(), p.Keys, p.KeyHeads, p.Width)
	p.spoilUnseen(norms, 0)
	return kernels.TurboCache{Codes: r.input(codes, p.View), Norms: r.input(norms, p.View)}, func(row int) []float64 {
		return format.Decode(format.Unpack(codes.row(row)), norms.row(row))
	}
}

// turboCache returns a random cache that must end up with the appended heads.
func (p Rotate) turboCache(r *rig, appended func(row int) []float64) kernels.TurboCache {
	format := reference.Turbo{Bits: p.Bits}
	codes, norms := r.turboArrays(format, 1, cmp.Or(p.Sequences, 1), p.Cache, p.Heads, p.Width)
	var cache kernels.TurboCache
	cache.Codes = r.updated(codes, p.View, exact, overlaid(codes, appended, func(head []float64) []float64 {
		codes, _ := format.Encode(head)
		return format.Pack(codes)
	}))
	r.outputs[r.nextOutput-1].alsoRight = func(row, column int, got float64) bool {
		head := appended(row)
		if head == nil {
			return false
		}
		u, _ := format.Standardise(head)
		return areNearest(format, format.Unpack([]float64{got}), u[column*8/p.Bits:])
	}
	cache.Norms = r.updated(norms, p.View, elementwise, overlaid(norms, appended, func(head []float64) []float64 {
		_, norms := format.Standardise(head)
		return norms
	}))
	return cache
}

// areNearest reports whether each code is that of a value within f32's rounding of its u.
func areNearest(format reference.Turbo, codes []int, u []float64) bool {
	const rounding = float64(elementwise)
	for i, code := range codes {
		if code < format.Code(u[i]-rounding) || code > format.Code(u[i]+rounding) {
			return false
		}
	}
	return true
}
