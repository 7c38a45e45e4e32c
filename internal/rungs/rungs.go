// Package rungs reads and writes the 5-bit fields with which the groups of a Q4TiledP row choose their scales.
package rungs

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
