package simd

// AddRows adds factors[r] times row r to sums, for each r. The rows are as long as sums, and follow each other.
func AddRows(sums, factors, rows []float32) {
	if len(factors) == 0 {
		return
	}
	rows = first(rows, len(factors)*len(sums))
	n := whole(len(sums), octet)
	if n > 0 {
		active.addRows(sums[:n], factors, rows, len(sums))
	}
	if n < len(sums) {
		addRowsGo(sums[n:], factors, rows[n:], len(sums))
	}
}

// Scale sets out = values·factor. out may be values.
func Scale(out, values []float32, factor float32) {
	values = first(values, len(out))
	n := whole(len(out), octet)
	if n > 0 {
		active.scale(out[:n], values, factor)
	}
	scaleGo(out[n:], values[n:], factor)
}

// Multiply sets out = a·factor·b, element by element. out may be a or b.
func Multiply(out, a, b []float32, factor float32) {
	a, b = first(a, len(out)), first(b, len(out))
	n := whole(len(out), octet)
	if n > 0 {
		active.multiply(out[:n], a, b, factor)
	}
	multiplyGo(out[n:], a[n:], b[n:], factor)
}

// Exp2 replaces each value v with 2^((v − shift)·factor), and returns their sum.
// Exponents below −126.5 give 0, so that few results are subnormal, and those from 127.5 up give infinity.
func Exp2(values []float32, shift, factor float32) (sum float32) {
	n := whole(len(values), octet)
	if n > 0 {
		sum = active.exp2(values[:n], shift, factor)
	}
	return sum + exp2Go(values[n:], shift, factor)
}

// exp2Range holds the exponents whose powers have the bits of 0 and of infinity. The assembly reads it too.
var exp2Range = [2]float32{-127, 128}

// exp2Series holds (ln 2)ⁿ/n!, from n = 6 down. From −½ to ½ the series is within 2e-7 of 2ˣ.
var exp2Series = [7]float32{1.5403530e-4, 1.3333558e-3, 9.6181291e-3, 5.5504109e-2, 2.4022651e-1, 6.9314718e-1, 1}
