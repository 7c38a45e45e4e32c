// Package cast views slices of numbers as bytes and back, without copying.
// Devices and files are little-endian, as is every host that weft supports.
package cast

import "unsafe"

// Number is an element that devices and files hold.
type Number interface {
	float32 | uint32 | uint16 | byte
}

// Size returns the bytes of one T.
func Size[T Number]() int { return int(unsafe.Sizeof(T(0))) }

// Bytes returns the memory of a slice.
func Bytes[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*Size[T]())
}

// Slice returns memory that is aligned for T as a slice of T.
func Slice[T Number](data []byte) []T {
	if len(data) < Size[T]() {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/Size[T]())
}
