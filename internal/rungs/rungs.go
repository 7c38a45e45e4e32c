// Package rungs reads and writes the 5-bit fields with which the groups of a Q4TiledP row choose their scales.
package rungs

import "encoding/binary"

const bits = 5

// Top is the highest rung.
const Top = 1<<bits - 1

// Bytes returns the size of a row that has so many groups.
func Bytes(groups int) int { return (groups*bits + 7) / 8 }

// Row is one row's fields, lowest bit first. A field lies in one byte or in two.
type Row []byte

// At returns a group's rung.
func (r Row) At(group int) int {
	first, last := group*bits, group*bits+bits-1
	return (int(r[first/8]) | int(r[last/8])<<8) >> (first % 8) & Top
}

// Set stores a group's rung, in a field that is still zero.
func (r Row) Set(group, rung int) {
	first, last := group*bits, group*bits+bits-1
	r[first/8] |= byte(rung << (first % 8))
	r[last/8] |= byte(rung << (first % 8) >> 8)
}

// Exponents fills in low + rung·step for the first groups. It is fastest if other bytes follow the row in r.
func (r Row) Exponents(exponents []float32, low, step float32) {
	const atOnce = 8 // fields, which end on a byte
	for ; len(exponents) >= atOnce && len(r) >= 8; exponents, r = exponents[atOnce:], r[bits:] {
		fields := binary.LittleEndian.Uint64(r)
		exponents[0] = low + step*heights[fields&Top]
		exponents[1] = low + step*heights[fields>>bits&Top]
		exponents[2] = low + step*heights[fields>>(2*bits)&Top]
		exponents[3] = low + step*heights[fields>>(3*bits)&Top]
		exponents[4] = low + step*heights[fields>>(4*bits)&Top]
		exponents[5] = low + step*heights[fields>>(5*bits)&Top]
		exponents[6] = low + step*heights[fields>>(6*bits)&Top]
		exponents[7] = low + step*heights[fields>>(7*bits)&Top]
	}
	for group := range exponents {
		exponents[group] = low + step*heights[r.At(group)]
	}
}

// heights holds each rung as a float, which is faster to load than to convert.
var heights = func() (values [Top + 1]float32) {
	for rung := range values {
		values[rung] = float32(rung)
	}
	return values
}()
