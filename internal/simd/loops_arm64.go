package simd

// Go requires NEON of every arm64 processor.
func supported() []*loops { return []*loops{&neon, &portable} }

var neon = loops{
	name:          "NEON",
	dot:           [...]dotLoop{dotF32NEON, dotF16NEON, dotBF16NEON},
	dotCodes:      [...]dotCodesLoop{dotNibblesNEON, dotBytesNEON, dotSignedNEON},
	widen:         [...]widenLoop{widenF32NEON, widenF16NEON, widenBF16NEON},
	decode:        [...]decodeLoop{decodeNibblesNEON, decodeBytesNEON, decodeSignedNEON},
	narrow:        narrowNEON,
	multiplyStrip: multiplyStripNEON,
	addRows:       addRowsNEON,
	scale:         scaleNEON,
	multiply:      multiplyNEON,
	prefetch:      prefetchNEON,
	exp2:          exp2NEON,
}

func dotF32NEON(sums, x []float32, rows []byte, stride int)
func dotF16NEON(sums, x []float32, rows []byte, stride int)
func dotBF16NEON(sums, x []float32, rows []byte, stride int)
func dotNibblesNEON(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int)
func dotBytesNEON(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int)
func dotSignedNEON(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int)

func widenF32NEON(values []float32, stored []byte)
func widenF16NEON(values []float32, stored []byte)
func widenBF16NEON(values []float32, stored []byte)
func decodeNibblesNEON(values []float32, codes []byte, scales, biases []float32, group int)
func decodeBytesNEON(values []float32, codes []byte, scales, biases []float32, group int)
func decodeSignedNEON(values []float32, codes []byte, scales, biases []float32, group int)
func narrowNEON(halves []uint16, values []float32)

func multiplyStripNEON(sums, panel []float32, stride int, strip []float32)

func addRowsNEON(sums, factors, rows []float32, stride int)
func scaleNEON(out, values []float32, factor float32)
func multiplyNEON(out, a, b []float32, factor float32)
func prefetchNEON(data []byte)
func exp2NEON(values []float32, shift, factor float32) float32
