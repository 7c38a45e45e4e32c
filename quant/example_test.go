package quant_test

import (
	"fmt"
	"log"

	"github.com/weft/weft/quant"
)

func ExampleEncode() {
	weights := make([]float32, 2*64)
	for i := range weights {
		weights[i] = float32(i%16-8) / 4
	}
	matrix, err := quant.Encode(quant.Affine4, weights, 2, 64)
	if err != nil {
		log.Fatal(err)
	}

	row := make([]float32, matrix.Cols)
	if err := matrix.DecodeRow(row, 1); err != nil {
		log.Fatal(err)
	}
	fmt.Println(matrix.Bytes(), "bytes:", row[:4])
	// Output: 72 bytes: [-2 -1.75 -1.5 -1.25]
}

func ExampleAffine() {
	format, err := quant.Affine(8, 32, quant.F16)
	if err != nil {
		log.Fatal(err)
	}
	matrix, err := quant.Encode(format, make([]float32, 4*96), 4, 96)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(format, len(matrix.Data), len(matrix.Scales), len(matrix.Biases))
	// Output: affine8_g32_f16 384 24 24
}

func ExampleUnpack() {
	stored := []byte{2, 0xfc, 6, 0x00, 0x38} // three codes, and a scale of 0.5
	matrix, err := quant.Unpack(quant.Q8Row, stored, 1, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(matrix.Decode())
	// Output: [1 -2 3] <nil>
}
