package simd

import "golang.org/x/sys/cpu"

func supported() []*loops {
	switch x86 := &cpu.X86; {
	case !x86.HasAVX2 || !x86.HasFMA || !x86.HasF16C:
		return []*loops{&portable}
	case !x86.HasAVX512F:
		return []*loops{&avx2, &portable}
	}
	return []*loops{avx512(), &avx2, &portable}
}

// avx512 replaces the two loops that a model spends its time in. Half as many
// instructions help even where the multipliers are no wider, above all on a shared core.
func avx512() *loops {
	wider := avx2
	wider.name, wider.dotCodes[Nibbles], wider.multiplyStrip = "AVX-512", dotNibblesAVX512, multiplyStripAVX512
	return &wider
}

var avx2 = loops{
	name:          "AVX2",
	dot:           [...]dotLoop{dotF32AVX2, dotF16AVX2, dotBF16AVX2},
	dotCodes:      [...]dotCodesLoop{dotNibblesAVX2, dotBytesAVX2, dotSignedAVX2},
	widen:         [...]widenLoop{widenF32AVX2, widenF16AVX2, widenBF16AVX2},
	decode:        [...]decodeLoop{decodeNibblesAVX2, decodeBytesAVX2, decodeSignedAVX2},
	narrow:        narrowAVX2,
	multiplyStrip: multiplyStripAVX2,
	addRows:       addRowsAVX2,
	scale:         scaleAVX2,
	multiply:      multiplyAVX2,
	prefetch:      prefetchAVX2,
	exp2:          exp2AVX2,
}

func dotF32AVX2(sums, x []float32, rows []byte, stride int)
func dotF16AVX2(sums, x []float32, rows []byte, stride int)
func dotBF16AVX2(sums, x []float32, rows []byte, stride int)
func dotNibblesAVX2(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int)
func dotBytesAVX2(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int)
func dotSignedAVX2(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int)
func dotNibblesAVX512(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int)

func widenF32AVX2(values []float32, stored []byte)
func widenF16AVX2(values []float32, stored []byte)
func widenBF16AVX2(values []float32, stored []byte)
func decodeNibblesAVX2(values []float32, codes []byte, scales, biases []float32, group int)
func decodeBytesAVX2(values []float32, codes []byte, scales, biases []float32, group int)
func decodeSignedAVX2(values []float32, codes []byte, scales, biases []float32, group int)
func narrowAVX2(halves []uint16, values []float32)

func multiplyStripAVX2(sums, panel []float32, stride int, strip []float32)
func multiplyStripAVX512(sums, panel []float32, stride int, strip []float32)

func addRowsAVX2(sums, factors, rows []float32, stride int)
func scaleAVX2(out, values []float32, factor float32)
func multiplyAVX2(out, a, b []float32, factor float32)
func prefetchAVX2(data []byte)
func exp2AVX2(values []float32, shift, factor float32) float32
