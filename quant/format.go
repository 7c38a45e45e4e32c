// Package quant encodes, decodes and repacks weight matrices. It knows no
// device and no file: a [Matrix] is a shape, a [Format] and little-endian bytes.
package quant

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/errs"
)

// The kinds of error that this package reports, for errors.Is.
var (
	ErrInvalid     = errs.ErrInvalid
	ErrUnsupported = errs.ErrUnsupported
)

// Format is a way to store a matrix. The zero Format is invalid.
type Format int

// The formats.
const (
	// F32 is IEEE binary32, row-major.
	F32 Format = iota + 1
	// F16 is IEEE binary16, row-major.
	F16
	// BF16 is the upper half of an F32, row-major.
	BF16
	// Affine4 is MLX's 4-bit format. Each group of 64 weights in a row has a
	// scale and a bias, and a weight is scale·code + bias. The codes are
	// row-major, two to a byte, low nibble first. Scales may be negative.
	Affine4
	// Affine4Tiles (AF4G64) is Affine4 with bf16 scales, rearranged so that
	// 64 rows are read together. Both sides of the matrix are multiples of 64.
	//
	// The codes are u32 words [rows/64, cols/32, 64, 4]. Word c of a run of 32
	// inputs holds inputs 4c + (0, 2, 16, 18, 1, 3, 17, 19), from its lowest
	// nibble up. The metadata is u32 words [rows/64, cols/64, 64], each with
	// the scale in its low half and the bias in its high half.
	Affine4Tiles
)

// layout is what the code that handles every format needs to know of one.
type layout struct {
	name string
	// bits is the width of one weight in Matrix.Data.
	bits int
	// The shape must be a whole number of blocks.
	blockRows, blockCols int
}

var layouts = [...]layout{
	F32:          {name: "f32", bits: 32, blockRows: 1, blockCols: 1},
	F16:          {name: "f16", bits: 16, blockRows: 1, blockCols: 1},
	BF16:         {name: "bf16", bits: 16, blockRows: 1, blockCols: 1},
	Affine4:      {name: "affine4", bits: 4, blockRows: 1, blockCols: groupSize},
	Affine4Tiles: {name: "affine4_tiles", bits: 4, blockRows: tileRows, blockCols: groupSize},
}

// ParseFormat returns the format that [Format.String] gives this name.
func ParseFormat(name string) (Format, error) {
	var names []string
	for format := F32; format.valid(); format++ {
		if format.String() == name {
			return format, nil
		}
		names = append(names, format.String())
	}
	return 0, errs.Unsupported("unknown weight format %q: the formats are %s", name, strings.Join(names, ", "))
}

// String returns "f32", "f16", "bf16", "affine4" or "affine4_tiles".
func (f Format) String() string {
	if !f.valid() {
		return fmt.Sprintf("Format(%d)", int(f))
	}
	return layouts[f].name
}

func (f Format) valid() bool { return f > 0 && int(f) < len(layouts) }

func (f Format) isFloat() bool { return f == F32 || f == F16 || f == BF16 }
