package simd

// The tile of sums that MultiplyStrip keeps in registers: 12 of AVX2's 16, and 24 of NEON's 32.
const (
	TileRows    = 6
	StripTokens = 16
)

// MultiplyStrip adds panel·strip to sums.
//
// sums is [rows, StripTokens], with rows a multiple of TileRows, and strip is [depth, StripTokens], with an even depth.
// The panel is [rows, depth], and its rows start stride values apart.
func MultiplyStrip(sums, panel []float32, stride int, strip []float32) {
	rows, depth := len(sums)/StripTokens, len(strip)/StripTokens
	if len(sums)%(TileRows*StripTokens) != 0 || len(strip)%(2*StripTokens) != 0 || stride < depth {
		panic("simd: the sums or the strip have a wrong shape")
	}
	if rows > 0 && depth > 0 {
		active.multiplyStrip(sums, first(panel, (rows-1)*stride+depth), stride, strip)
	}
}
