package kernels

import (
	"maps"

	"github.com/weft/weft/hal"
)

// deltaTiles configures the kernel that walks the chunks: delta/portable.wgsl or delta/matrix.wgsl.
type deltaTiles struct {
	path      string
	constants named
	operand   hal.DType // of what delta/prepare.wgsl leaves for it
	unit      int       // the elements in a vector of V
	keys      int       // the key width, padded
	columns   int       // of the state, for one workgroup
}

const (
	// deltaChunk is in tokens. With 32 an H100 walks a fifth faster, but takes three times as long to prepare.
	deltaChunk = 16
	// prepareTeam is the threads that share a token in delta/prepare.wgsl.
	prepareTeam = 8
)

// chunked configures delta/chunks.wgsl, and adds to the given constants.
func (t deltaTiles) chunked(constants named) named {
	constants["CHUNK"], constants["KEYS"], constants["NARROW"] = deltaChunk, t.keys, t.operand == hal.F16
	return constants
}

func (t deltaTiles) walk(d delta) hal.Dispatch {
	return d.bind(t.unit, hal.Dispatch{
		Program: wgslProgram(t.path, t.chunked(maps.Clone(t.constants))),
		Grid:    []int{ceilDiv(d.width(), t.columns), d.heads(), d.sequences()},
	})
}

// scratchBytes returns what delta/prepare.wgsl writes.
func (t deltaTiles) scratchBytes(d delta) int {
	operands := 2 * (d.keyHeads()*t.keys + d.heads()*deltaChunk)
	return d.sequences() * roundUp(d.tokens(), deltaChunk) * (operands*t.operand.Size() + 2*d.heads()*hal.F32.Size())
}

func (o *op) deltaTiles(d delta) deltaTiles {
	if !d.Precise && d.tokens() > deltaStepTokens {
		if t, ok := o.matrixDeltaTiles(d); ok && o.accepts(t.walk(d).Program) {
			return t
		}
	}
	t := deltaTiles{path: "delta/portable.wgsl", operand: hal.F32, unit: quad, keys: roundUp(d.keyWidth, prepareTeam*quad)}
	for t.columns = 4 * quad; t.columns > quad && 4*t.columns*(t.keys+2*deltaChunk) > o.caps.Limits.WorkgroupBytes; {
		t.columns /= 2
	}
	t.constants = named{"QUADS": t.columns / quad}
	return t
}

func (o *op) matrixDeltaTiles(d delta) (deltaTiles, bool) {
	const subgroups, maxStateFloats = 4, 128 // the floats are a lane's
	unit, ok := chainingUnit(o.caps, func(int) bool { return true })
	keys := roundUp(d.keyWidth, prepareTeam*quad)
	if !ok || unit.m*keys > maxStateFloats*unit.subgroup || subgroups*unit.subgroup > o.maxThreads() {
		return deltaTiles{}, false
	}
	t := deltaTiles{
		path: "delta/matrix.wgsl", operand: hal.F16, unit: 1, keys: keys, columns: subgroups * unit.m,
		constants: unit.constants(subgroups, named{"CHUNK_FRAGMENTS": deltaChunk / unit.n, "LEFT_LIKE_RESULT": unit.leftLikeResult()}),
	}
	bytes := 4*deltaChunk*(keys+deltaChunk+2*octet+2) + unit.exchangeBytes(subgroups) + unit.leftExchangeBytes(subgroups)
	return t, bytes <= o.caps.Limits.WorkgroupBytes
}
