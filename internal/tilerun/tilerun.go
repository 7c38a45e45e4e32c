// Package tilerun orders the 4-bit codes of 32 neighbouring inputs as an Affine4Tiles matrix holds them.
//
// Each word of a tiled run takes four codes from the first half of the plain run
// and four from the second, and puts the even inputs before the odd.
package tilerun

import (
	"encoding/binary"
	"math"
)

// Bytes is the size of a run.
const Bytes = 16

const (
	oddNibbles = 0x00f000f000f000f0
	upperPairs = 0x00000000ffff0000
	oddBytes   = 0x0000ff000000ff00
)

// Arrange stores a plain run as a tiled one.
func Arrange(tiled, plain *[Bytes]byte) {
	first, second := load(plain)
	low, high := swapHalves(swapBits(first, oddNibbles, 4), swapBits(second, oddNibbles, 4))
	store(tiled, swapBits(swapBits(low, upperPairs, 16), oddBytes, 8), swapBits(swapBits(high, upperPairs, 16), oddBytes, 8))
}

// Restore is the inverse of Arrange: the same swaps, in the other order.
func Restore(plain, tiled *[Bytes]byte) {
	low, high := load(tiled)
	first, second := swapHalves(swapBits(swapBits(low, oddBytes, 8), upperPairs, 16), swapBits(swapBits(high, oddBytes, 8), upperPairs, 16))
	store(plain, swapBits(first, oddNibbles, 4), swapBits(second, oddNibbles, 4))
}

func load(run *[Bytes]byte) (a, b uint64) {
	return binary.LittleEndian.Uint64(run[:8]), binary.LittleEndian.Uint64(run[8:])
}

func store(run *[Bytes]byte, a, b uint64) {
	binary.LittleEndian.PutUint64(run[:8], a)
	binary.LittleEndian.PutUint64(run[8:], b)
}

// swapHalves exchanges the upper half of a with the lower half of b.
func swapHalves(a, b uint64) (uint64, uint64) {
	return a&math.MaxUint32 | b<<32, a>>32 | b&^math.MaxUint32
}

// swapBits exchanges the bits of a mask with those that lie a distance above them.
func swapBits(word, mask uint64, distance uint) uint64 {
	difference := (word ^ word>>distance) & mask
	return word ^ difference ^ difference<<distance
}
