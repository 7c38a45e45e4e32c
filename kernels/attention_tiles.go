package kernels

// flashTiles configures attention/matrix.wgsl.
type flashTiles struct {
	unit            matrixUnit
	subgroups, keys int
}

func (t flashTiles) workgroupBytes(width int) int {
	return 2*t.keys*(width/octet|1)*16 + t.unit.exchangeBytes(t.subgroups) + t.unit.leftExchangeBytes(t.subgroups)
}

func (o *op) flashTiles(a attention) (flashTiles, bool) {
	// Scores become a left operand, so a result must have its shape.
	unit, ok := chainingUnit(o.caps, func(side int) bool { return a.width()%side == 0 })
	if !ok {
		return flashTiles{}, false
	}
	t := flashTiles{unit: unit, subgroups: min(8, max(1, o.maxThreads()/unit.subgroup))}
	// A wider head leaves a subgroup fewer registers for scores.
	t.keys = unit.n * min(floorPower(unit.subgroup*unit.n/a.width()), 8)
	workgroups := func() int { return a.sequences() * a.heads() * ceilDiv(a.queries(), t.subgroups*unit.m) }
	if t.subgroups > 4 && workgroups() < 2*o.cores() {
		t.subgroups /= 2
	}
	for t.keys > unit.n && t.workgroupBytes(a.width()) > o.caps.Limits.WorkgroupBytes {
		t.keys /= 2
	}
	return t, t.workgroupBytes(a.width()) <= o.caps.Limits.WorkgroupBytes
}

// decodeTiles configures attention/decode.wgsl.
type decodeTiles struct{ threads, team, heads, splits int }

func (t decodeTiles) tileKeys() int { return 4 * t.threads / t.team }

// workgroupBytes counts an octet of output for each head and thread, the teams' sums, and lib/team.wgsl.
func (t decodeTiles) workgroupBytes() int {
	return t.heads*(32*t.threads+8*t.threads/t.team) + 16*t.threads
}

func (o *op) decodeTiles(a attention) decodeTiles {
	const maxHeads, maxSplits = 4, 64
	t := decodeTiles{threads: o.maxThreads(), team: max(4, ceilPower(a.width()/octet)), heads: maxHeads}
	if t.workgroupBytes() > o.caps.Limits.WorkgroupBytes {
		t.threads = 128
	}
	for t.heads > 1 && (a.headsPerKey()%t.heads != 0 || t.workgroupBytes() > o.caps.Limits.WorkgroupBytes) {
		t.heads--
	}
	unsplit := a.sequences() * a.queries() * a.heads() / t.heads
	t.splits = min(ceilPower(ceilDiv(a.keyCapacity(), t.tileKeys())), floorPower(2*o.cores()/unsplit), maxSplits)
	t.splits = min(t.splits, floorPower(o.caps.Limits.BindingBytes/a.partialBytes()))
	return t
}
