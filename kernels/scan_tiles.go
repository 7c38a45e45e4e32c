package kernels

import (
	"maps"

	"github.com/weft/weft/hal"
)

// scanTiles configures the kernel that walks a segment: scan/recurrent.wgsl or scan/matrix.wgsl.
type scanTiles struct {
	path          string
	constants     named
	rows, columns int // of a head's state, for one workgroup
}

const (
	maxTileRows, maxTileColumns = 64, 128

	// Fewer tokens would leave most of a chunk empty.
	leastMatrixTokens = 8
)

func (t scanTiles) rowTiles(s scan) int    { return ceilDiv(s.headWidth(), t.rows) }
func (t scanTiles) columnTiles(s scan) int { return ceilDiv(s.stateWidth(), t.columns) }

// tiled configures scan/window.wgsl, and adds to the given constants.
func (t scanTiles) tiled(constants named) named {
	constants["TILE_ROWS"], constants["TILE_COLUMNS"] = t.rows, t.columns
	return constants
}

// walk returns the program that gives a segment's outputs, or else what it adds to the state.
func (t scanTiles) walk(outputs bool) hal.Program {
	constants := t.tiled(maps.Clone(t.constants))
	constants["OUTPUTS"] = outputs
	return wgslProgram(t.path, constants)
}

func (o *op) scanTiles(s scan) scanTiles {
	if !s.Precise && !s.Serial && s.tokens() >= leastMatrixTokens {
		accepted := func(program hal.Program) bool { return o.accepts(s.bind(hal.Dispatch{Program: program}).Program) }
		if t, ok := o.matrixScanTiles(s); ok && accepted(t.walk(true)) && accepted(t.walk(false)) {
			return t
		}
	}
	return o.recurrentScanTiles(s)
}

// evenTile returns a multiple of unit that cuts a width into as few tiles as most would, with the least padding.
func evenTile(width, most, unit int) int {
	return roundUp(ceilDiv(width, ceilDiv(width, most)), unit)
}

func (o *op) recurrentScanTiles(s scan) scanTiles {
	const maxThreadPairs = 8 // 16 is a tenth faster on NVIDIA, but its 128 floats are all that some GPUs give a thread
	threadPairs := min(maxThreadPairs, ceilDiv(s.stateWidth(), 2))
	t := scanTiles{
		path: "scan/recurrent.wgsl", constants: named{"THREAD_PAIRS": threadPairs},
		rows: evenTile(s.headWidth(), maxTileRows, quad),
	}
	for most := maxTileColumns; ; most /= 2 {
		t.columns = evenTile(s.stateWidth(), most, 2*threadPairs)
		threads := t.rows / quad * t.columns / (2 * threadPairs)
		fits := 16*s.rank()*(t.columns/2+threads) <= o.caps.Limits.WorkgroupBytes && threads <= o.maxThreads()
		if fits || t.columns == 2*threadPairs {
			return t
		}
	}
}

func (o *op) matrixScanTiles(s scan) (scanTiles, bool) {
	unit, ok := chainingUnit(o.caps, func(int) bool { return true })
	if !ok {
		return scanTiles{}, false
	}
	const maxEntries, columnsPerLane, tokenBytes = 32, 4, 24
	side := max(unit.m, unit.n)
	chunk := max(1, min(min(maxEntries, 2*unit.subgroup)/s.rank(), unit.subgroup))
	entries := roundUp(chunk*s.rank(), side)
	t := scanTiles{
		path:    "scan/matrix.wgsl",
		rows:    evenTile(s.headWidth(), min(maxTileRows, max(1, o.maxThreads()/unit.subgroup)*unit.m), unit.m),
		columns: evenTile(s.stateWidth(), max(min(maxTileColumns, columnsPerLane*unit.subgroup), side), side),
	}
	subgroups := t.rows / unit.m
	t.constants = unit.constants(subgroups, named{
		"CHUNK_TOKENS": chunk, "ENTRIES": entries, "CHUNK_FRAGMENTS": entries / unit.n, "LEFT_LIKE_RESULT": unit.leftLikeResult(),
	})
	bytes := entries*(4*(t.columns+octet)+2*(entries+octet)+tokenBytes) + unit.exchangeBytes(subgroups) + unit.leftExchangeBytes(subgroups)
	return t, bytes <= o.caps.Limits.WorkgroupBytes
}
