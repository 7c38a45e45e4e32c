package simd

// Dot adds the dot product of x and row r to each sums[r]. The rows are as long as x, and follow each other.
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
		portable.dot[f](sums[:height], x[width:], rows[width*f.Size():], stride)
	}
	if height < len(sums) {
		portable.dot[f](sums[height:], x, rows[height*stride:], stride)
	}
}

// DotCodes is Dot for rows of codes that stand for scale·code + bias.
// x and shares come from Arrange. The scales and the biases are [rows, groups].
//
// The biases are added along the way. Summed apart, the two terms can grow with the row and then cancel.
func DotCodes(sums, x, shares []float32, rows []byte, c Code, scales, biases []float32) {
	groups, stride := len(shares), c.Size(len(x))
	group := len(x) / groups
	checkGroups(len(x), groups, group)
	rows, scales, biases = first(rows, len(sums)*stride), first(scales, len(sums)*groups), first(biases, len(sums)*groups)
	height := whole(len(sums), DotRows)
	if height > 0 {
		active.dotCodes[c](sums[:height], x, rows, stride, shares, scales, biases, group)
	}
	if height < len(sums) {
		portable.dotCodes[c](sums[height:], x, rows[height*stride:], stride, shares, scales[height*groups:], biases[height*groups:], group)
	}
}

func checkGroups(codes, groups, group int) {
	if groups <= 0 || group <= 0 || group%Block != 0 || codes != groups*group {
		panic("simd: the codes are not whole groups of whole blocks")
	}
}

// shareLanes is how many shares make up the sum of a group's inputs: one for each lane of the widest vector.
const shareLanes = 16

// Arrange prepares inputs for DotCodes in place, and fills in a share of the sum of each group.
//
// A byte of Nibbles is low + 16·high. So low·a + high·b = byte·(b/16) + low·(a − b/16), which spares
// extracting the high nibble. A block gets the factors of its 16 bytes, and then those of their low nibbles.
func Arrange(x, shares []float32, c Code) {
	group := len(x) / len(shares)
	for i := range shares {
		var s0, s1, s2, s3 float32
		for left := x[i*group:][:group]; len(left) >= octet; left = left[octet:] {
			s0, s1, s2, s3 = s0+left[0]+left[4], s1+left[1]+left[5], s2+left[2]+left[6], s3+left[3]+left[7]
		}
		shares[i] = ((s0 + s1) + (s2 + s3)) / shareLanes
	}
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
