package kernels

// flashTiles configures attention/matrix.wgsl.
type flashTiles struct {
	unit            matrixUnit
	subgroups, keys int
	parts           int // of a head's output, each with a workgroup of its own
}

func (t flashTiles) workgroupBytes(a attention) int {
	tiles := t.keys * ((a.width()/octet | 1) + (a.width()/t.parts/octet | 1)) * 16
	return tiles + a.codebookBytes() + t.unit.exchangeBytes(t.subgroups) + t.unit.leftExchangeBytes(t.subgroups)
}

func (a attention) codebookBytes() int { return len(codebooks[a.bits]) * 4 }

func (o *op) flashTiles(a attention) (flashTiles, bool) {
	// Scores become a left operand, so a result must have its shape.
	unit, ok := chainingUnit(o.caps, func(side int) bool { return a.width()%side == 0 })
	if !ok {
		return flashTiles{}, false
	}
	// What a lane holds of its queries, as f16, and of their output, as f32.
	const maxHeld, outputRegisters = 256, 64
	held := unit.m * a.width() / unit.subgroup
	if held > maxHeld {
		return flashTiles{}, false
	}
	t := flashTiles{unit: unit, subgroups: min(8, max(1, o.maxThreads()/unit.subgroup))}
	// A wider head leaves a subgroup fewer registers for scores.
	t.keys = unit.n * min(floorPower(unit.subgroup*unit.n/a.width()), 8)
	t.parts = floorPower(held / outputRegisters)
	for a.width()%(t.parts*unit.n) != 0 {
		t.parts /= 2
	}
	// A core holds two workgroups, or one of a head so wide that it has parts.
	workgroups, room := a.sequences()*a.heads()*t.parts*ceilDiv(a.queries(), t.subgroups*unit.m), 2*o.cores()/min(t.parts, 2)
	if t.subgroups > 4 && workgroups < room {
		t.subgroups /= 2
	} else if t.parts == 2 && workgroups >= 2*room {
		t.parts = 1 // on a full device, tight registers cost less than finding each score twice
	}
	for t.keys > unit.n && t.workgroupBytes(a) > o.caps.Limits.WorkgroupBytes {
		t.keys /= 2
	}
	return t, t.workgroupBytes(a) <= o.caps.Limits.WorkgroupBytes
}

// decodeTiles configures attention/decode.wgsl.
type decodeTiles struct{ threads, team, heads, splits int }

func (t decodeTiles) tileKeys() int { return 4 * t.threads / t.team }

// workgroupBytes counts an octet of output for each head and thread, the teams' sums, and lib/team.wgsl.
// Codes add their centroids and lib/hadamard.wgsl.
func (t decodeTiles) workgroupBytes(a attention) int {
	bytes := ceilPower(t.heads)*(32*t.threads+8*t.threads/t.team) + 16*t.threads
	if a.coded() {
		bytes += a.codebookBytes() + 32*t.threads
	}
	return bytes
}

func (o *op) decodeTiles(a attention) decodeTiles {
	const maxHeads, maxSplits = 4, 64
	t := decodeTiles{threads: o.maxThreads(), team: max(4, ceilPower(a.width()/octet)), heads: maxHeads}
	if t.workgroupBytes(a) > o.caps.Limits.WorkgroupBytes {
		t.threads = 128
	}
	t.heads = min(t.heads, t.threads/t.team) // a team finishes each
	for t.heads > 1 && (a.headsPerKey()%t.heads != 0 || t.workgroupBytes(a) > o.caps.Limits.WorkgroupBytes) {
		t.heads--
	}
	unsplit := a.sequences() * a.queries() * a.heads() / t.heads
	// About one workgroup a core is fastest: each has its own start and finish to pay for.
	t.splits = min(ceilPower(ceilDiv(a.keyCapacity(), t.tileKeys())), floorPower(3*o.cores()/2/unsplit), maxSplits)
	t.splits = min(t.splits, floorPower(o.caps.Limits.BindingBytes/a.partialBytes()))
	return t
}
