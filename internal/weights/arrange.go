package weights

import (
	"encoding/binary"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/rungs"
	"github.com/weft/weft/quant"
)

// chunkBytes is the codes of the rows that a core takes at a time.
const chunkBytes = 256 << 10

// inChunks calls work on each range of step rows, on all cores, and waits.
func inChunks(rows, step int, work func(first, end int)) {
	var taken atomic.Int64
	take := func() {
		for {
			first := int(taken.Add(int64(step))) - step
			if first >= rows {
				return
			}
			work(first, min(first+step, rows))
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), ceilDiv(rows, step)) - 1 {
		others.Go(take)
	}
	take()
	others.Wait()
}

// rowOf returns one row of a plane of a matrix.
func rowOf(plane []byte, rows, row int) []byte {
	size := len(plane) / rows
	return plane[row*size:][:size]
}

// padRows lengthens the codes of rows [first, end) with zeros.
func padRows(to, from quant.Matrix, first, end int) {
	for row := first; row < end; row++ {
		padded := rowOf(to.Data, to.Rows, row)
		clear(padded[copy(padded, rowOf(from.Data, from.Rows, row)):])
	}
}

// widenRungs gives each 5-bit rung of rows [first, end) of a quant.Q4TiledP matrix a byte, and each row whole words.
// That is 2 % more memory, and saves a load for every block.
func widenRungs(to, from quant.Matrix, first, end int) {
	const atOnce, tightBytes = 8, 5
	groups := from.Cols / from.Format.Group()
	for row := first; row < end; row++ {
		wide, tight := rowOf(to.Scales, to.Rows, row), rowOf(from.Scales, from.Rows, row)
		left := groups
		for ; len(tight) >= 8; left -= atOnce {
			// Each step moves the upper half of every field apart from its lower half.
			fields := binary.LittleEndian.Uint64(tight)
			fields = fields&0xfffff | fields<<12&0x000fffff00000000
			fields = fields&0x000003ff000003ff | fields<<6&0x03ff000003ff0000
			fields = fields&0x001f001f001f001f | fields<<3&0x1f001f001f001f00
			binary.LittleEndian.PutUint64(wide, fields)
			wide, tight = wide[atOnce:], tight[tightBytes:]
		}
		for group := range left {
			wide[group] = byte(rungs.Row(tight).At(group))
		}
		clear(wide[left:])
	}
}

// arrangeTiles stores rows [first, end) of a quant.Affine4 matrix as quant.Affine4Tiles.
func arrangeTiles(to, from quant.Matrix, first, end int) {
	// So many rows are read side by side that each cache line of the tiles is written whole.
	const runBytes, halfBytes, lineBytes = 16, 2, 64
	rowBytes, groups := len(from.Data)/from.Rows, from.Cols/from.Format.Group()
	for row := first; row < end; row += lineBytes / runBytes {
		plain, tiled := from.Data[row*rowBytes:], to.Data[row/TileRows*TileRows*rowBytes+row%TileRows*runBytes:]
		for at := 0; at < rowBytes; at += runBytes {
			line := (*[lineBytes]byte)(tiled[at*TileRows:])
			for i := range lineBytes / runBytes {
				tileRun((*[runBytes]byte)(line[i*runBytes:]), (*[runBytes]byte)(plain[i*rowBytes+at:]))
			}
		}
	}
	for tile := first; tile < end; tile += TileRows {
		scalings := to.Scales[tile*groups*2*halfBytes:]
		for group := range groups {
			for row := tile; row < tile+TileRows; row++ {
				at := (row*groups + group) * halfBytes
				scale, bias := binary.LittleEndian.Uint16(from.Scales[at:]), binary.LittleEndian.Uint16(from.Biases[at:])
				binary.LittleEndian.PutUint32(scalings, uint32(scale)|uint32(bias)<<16)
				scalings = scalings[2*halfBytes:]
			}
		}
	}
}

// tileRun reorders the codes of 32 inputs. It interleaves the two halves of the run, and puts even inputs before odd.
func tileRun(tiled, plain *[16]byte) {
	for half := range 2 {
		codes := uint64(binary.LittleEndian.Uint32(plain[4*half:])) | uint64(binary.LittleEndian.Uint32(plain[8+4*half:]))<<32
		codes = swapBits(codes, 0x00f000f000f000f0, 4)
		codes = swapBits(codes, 0x00000000ffff0000, 16)
		binary.LittleEndian.PutUint64(tiled[8*half:], swapBits(codes, 0x0000ff000000ff00, 8))
	}
}

// swapBits exchanges the bits of a mask with those that lie a distance above them.
func swapBits(word, mask uint64, distance uint) uint64 {
	difference := (word ^ word>>distance) & mask
	return word ^ difference ^ difference<<distance
}
