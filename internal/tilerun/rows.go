package tilerun

// Rows is how many rows ArrangeRows takes. Their runs fill a cache line.
const Rows = 4

// ArrangeRows stores the plain runs of some rows side by side, each column of them pitch bytes after the one before.
func ArrangeRows(tiled, plain []byte, pitch int) {
	rowBytes := len(plain) / Rows
	if runs := rowBytes / Bytes; runs > 0 {
		arrangeRows(tiled[:(runs-1)*pitch+Rows*Bytes], plain[:Rows*rowBytes], rowBytes, runs, pitch)
	}
}

func arrangeRowsInGo(tiled, plain []byte, rowBytes, runs, pitch int) {
	for run := range runs {
		for row := range Rows {
			Arrange((*[Bytes]byte)(tiled[run*pitch+row*Bytes:]), (*[Bytes]byte)(plain[row*rowBytes+run*Bytes:]))
		}
	}
}
