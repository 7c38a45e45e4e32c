package simd

// Prefetch starts bringing data into the caches. The processor foresees only long reads in one direction.
func Prefetch(data []byte) {
	if len(data) > 0 {
		active.prefetch(data)
	}
}

// Widen fills values with the first of the stored ones.
func Widen(values []float32, stored []byte, f Float) {
	stored = first(stored, len(values)*f.Size())
	n := whole(len(values), octet)
	if n > 0 {
		active.widen[f](values[:n], stored)
	}
	if n < len(values) {
		portable.widen[f](values[n:], stored[n*f.Size():])
	}
}

// Narrow rounds values to the nearest F16, ties to even.
func Narrow(halves []uint16, values []float32) {
	halves = first(halves, len(values))
	n := whole(len(values), octet)
	if n > 0 {
		active.narrow(halves, values[:n])
	}
	narrowGo(halves[n:], values[n:])
}

// Decode fills values with scale·code + bias. Each group of codes has a scale and a bias.
func Decode(values []float32, codes []byte, c Code, scales, biases []float32, group int) {
	groups := len(values) / group
	checkGroups(len(values), groups, group)
	active.decode[c](values, first(codes, c.Size(len(values))), first(scales, groups), first(biases, groups), group)
}
