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
