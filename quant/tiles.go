package quant

import (
	"encoding/binary"

	"github.com/weft/weft/internal/half"
	"github.com/weft/weft/internal/tilerun"
)

const (
	tileRows      = 64
	runSize       = 32 // inputs of one row whose codes lie together
	runBytes      = tilerun.Bytes
	runsPerGroup  = defaultGroup / runSize
	metadataBytes = 4
)

// tileRun returns the codes of a row's inputs from 32·index on.
func (m *Matrix) tileRun(row, index int) *[runBytes]byte {
	position := (row/tileRows*(m.Cols/runSize)+index)*tileRows + row%tileRows
	return (*[runBytes]byte)(m.Data[position*runBytes:])
}

// tileMetadata returns the scale and the bias of one of a row's groups.
func (m *Matrix) tileMetadata(row, index int) *[metadataBytes]byte {
	position := (row/tileRows*(m.Cols/defaultGroup)+index)*tileRows + row%tileRows
	return (*[metadataBytes]byte)(m.Scales[position*metadataBytes:])
}

func (m *Matrix) tileScaling(row, index int) (scale, bias float32) {
	metadata := binary.LittleEndian.Uint32(m.tileMetadata(row, index)[:])
	return half.BF16ToF32(uint16(metadata)), half.BF16ToF32(uint16(metadata >> 16))
}

func (m *Matrix) storeTileGroup(row, index int, group *affineGroup) (scale, bias float32) {
	for run := range runsPerGroup {
		tilerun.Arrange(m.tileRun(row, index*runsPerGroup+run), (*[runBytes]byte)(group.codes[run*runBytes:]))
	}
	metadata := m.tileMetadata(row, index)[:]
	return setFloat(BF16, metadata, 0, group.scale), setFloat(BF16, metadata, 1, group.bias)
}

func (m *Matrix) loadTileGroup(row, index int, group *affineGroup) {
	for run := range runsPerGroup {
		tilerun.Restore((*[runBytes]byte)(group.codes[run*runBytes:]), m.tileRun(row, index*runsPerGroup+run))
	}
	group.scale, group.bias = m.tileScaling(row, index)
}

// isAffine4 reports whether repackRows can read and write a format.
func isAffine4(format Format) bool { return format == Affine4 || format == Affine4Tiles }

func (m *Matrix) repackRows(source *Matrix, from, to int) error {
	var group affineGroup
	for row := from; row < to; row++ {
		for index := range m.Cols / defaultGroup {
			source.loadGroup(row, index, &group)
			m.storeGroup(row, index, &group)
		}
	}
	return nil
}

func (m *Matrix) decodeTileRow(dst []float32, row int) {
	var values nibbleValues
	for index := range m.Cols / runSize {
		if index%runsPerGroup == 0 {
			values.fill(m.tileScaling(row, index/runsPerGroup))
		}
		codes := m.tileRun(row, index)
		weights := (*[runSize]float32)(dst[index*runSize:])
		for j := 0; j <= runBytes-4; j += 4 {
			word := binary.LittleEndian.Uint32(codes[j : j+4])
			weights[j] = values[word&15]
			weights[j+2] = values[word>>4&15]
			weights[j+16] = values[word>>8&15]
			weights[j+18] = values[word>>12&15]
			weights[j+1] = values[word>>16&15]
			weights[j+3] = values[word>>20&15]
			weights[j+17] = values[word>>24&15]
			weights[j+19] = values[word>>28]
		}
	}
}
