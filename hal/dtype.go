package hal

import "fmt"

// DType is the type of a tensor's elements.
type DType int

// The element types.
const (
	F32  DType = iota + 1 // IEEE binary32
	F16                   // IEEE binary16
	BF16                  // the upper half of an F32
	U32                   // unsigned, 32 bits
	U8                    // raw bytes
)

// Size returns the bytes of one element, or 0 if the type is not valid.
func (t DType) Size() int {
	switch t {
	case F32, U32:
		return 4
	case F16, BF16:
		return 2
	case U8:
		return 1
	}
	return 0
}

// String returns the type's name in lower case.
func (t DType) String() string {
	if t.Size() == 0 {
		return fmt.Sprintf("DType(%d)", int(t))
	}
	return [...]string{F32: "f32", F16: "f16", BF16: "bf16", U32: "u32", U8: "u8"}[t]
}
