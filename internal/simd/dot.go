package simd

// Dot adds the dot product of x and row r to each sums[r]. The rows are as long as x, and follow each other.
// An infinite weight may give NaN.
func Dot(sums, x []float32, rows []byte, f Float) {
	stride := len(x) * f.Size()
	rows = first(rows, len(sums)*stride)
	height, width := whole(len(sums), DotRows), whole(len(x), octet)
	if height == 0 || width == 0 {
		portable.dot[f](sums, x, rows, stride)
		return
	}
	active.dot[f](sums[:height], x[:width], rows, stride)
	if width < len(x) {
		// The last octet overlaps the one before it, where its inputs are zeros.
		last := make([]float32, octet)
		copy(last[octet-len(x[width:]):], x[width:])
		active.dot[f](sums[:height], last, rows[stride-octet*f.Size():], stride)
	}
	if height < len(sums) {
		portable.dot[f](sums[height:], x, rows[height*stride:], stride)
	}
}

// DotCodes is Dot for rows of codes, of which each group is multiplied by a scale.
// The scales are [rows, len(x)/group], and x has been through Arrange.
func DotCodes(sums, x []float32, rows []byte, c Code, scales []float32, group int) {
	groups, stride := countGroups(len(x), group), c.Size(len(x))
	rows, scales = first(rows, len(sums)*stride), first(scales, len(sums)*groups)
	height := whole(len(sums), DotRows)
	if height > 0 {
		active.dotCodes[c](sums[:height], x, rows, stride, scales, group)
	}
	if height < len(sums) {
		portable.dotCodes[c](sums[height:], x, rows[height*stride:], stride, scales[height*groups:], group)
	}
}

func countGroups(codes, group int) int {
	if codes == 0 || group <= 0 || group%Block != 0 || codes%group != 0 {
		panic("simd: the codes are not whole groups of whole blocks")
	}
	return codes / group
}

// Arrange prepares whole blocks of inputs for DotCodes, in place.
//
// A byte of Nibbles is low + 16·high. So low·a + high·b = byte·(b/16) + low·(a − b/16), which spares
// extracting the high nibble. A block gets the factors of its 16 bytes, and then those of their low nibbles.
func Arrange(x []float32, c Code) {
	if c != Nibbles {
		return
	}
	for ; len(x) > 0; x = x[Block:] {
		plain, arranged := [Block]float32(x), (*[Block]float32)(x)
		for i := range Block / 2 {
			a, b := plain[2*i], plain[2*i+1]
			arranged[i], arranged[Block/2+i] = b/16, a-b/16
		}
	}
}
