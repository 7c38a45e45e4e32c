//go:build !amd64 || purego

package tilerun

func arrangeRows(tiled, plain []byte, rowBytes, runs, pitch int) {
	arrangeRowsInGo(tiled, plain, rowBytes, runs, pitch)
}
