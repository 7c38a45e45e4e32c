package kernels

// vectorTiles configures matmul/vector.wgsl.
type vectorTiles struct{ lanes, slices, rows, depth, tokens int }

func (o *op) vectorTiles(p product) vectorTiles {
	t := vectorTiles{rows: 1, tokens: min(p.tokens(), 4)}
	t.slices = min(ceilPower(p.w.rowBlocks()), 32)
	t.lanes = o.maxThreads() / t.slices
	for t.rows < 4/ceilDiv(t.tokens, 2) && p.w.rows >= 2*t.rows*t.lanes*2*o.cores() {
		t.rows *= 2
	}
	t.depth = evenShare(ceilDiv(p.w.rowBlocks(), t.slices), max(1, 4/t.rows/t.tokens))
	tune("vector", &t)
	return t
}

// evenShare cuts n into the fewest runs of at most limit, and returns the length that evens them out.
func evenShare(n, limit int) int { return ceilDiv(n, ceilDiv(n, limit)) }

// portableTiles configures matmul/portable.wgsl.
type portableTiles struct{ side, span int }

func (o *op) portableTiles(p product) portableTiles {
	const bytesPerLine = 2 * 32 * 4
	for _, t := range []portableTiles{{128, 8}, {64, 4}} {
		threads := (t.side / t.span) * (t.side / t.span)
		fits := t.side*bytesPerLine <= o.caps.Limits.WorkgroupBytes && threads <= o.maxThreads()
		if fits && ceilDiv(p.tokens(), t.side)*ceilDiv(p.w.rows, t.side) >= o.cores() && p.tokens() > t.side/2 {
			tune("portable", &t)
			return t
		}
	}
	return portableTiles{32, 4}
}

// unitTiles configures the variants that use matrix units.
type unitTiles struct {
	unit matrixUnit
	// The rows and the tokens of one fragment, a subgroup's fragments, and a workgroup's subgroups.
	fragment, fragments, subgroups sides
	splits                         int // subgroups that share the inputs of one tile
	prefetch                       bool
}

type sides struct{ rows, tokens int }

func (t unitTiles) tileRows() int { return t.fragment.rows * t.fragments.rows * t.subgroups.rows }

func (t unitTiles) tileTokens() int {
	return t.fragment.tokens * t.fragments.tokens * t.subgroups.tokens
}

func (t unitTiles) subgroupCount() int { return t.subgroups.rows * t.subgroups.tokens * t.splits }

func (t unitTiles) workgroups(p product) int {
	return ceilDiv(p.w.rows, t.tileRows()) * ceilDiv(p.tokens(), t.tileTokens())
}

func (t unitTiles) configure(constants named) {
	t.unit.constants(t.subgroupCount(), constants)
	constants["ROW_FRAGMENTS"], constants["TOKEN_FRAGMENTS"] = t.fragments.rows, t.fragments.tokens
	constants["ROW_SUBGROUPS"], constants["TOKEN_SUBGROUPS"] = t.subgroups.rows, t.subgroups.tokens
}

func (o *op) fits(t unitTiles, tileBytes int) bool {
	threads, limits := t.subgroupCount()*t.unit.subgroup, o.caps.Limits
	return threads <= min(limits.Invocations, limits.WorkgroupSize[0]) &&
		tileBytes+t.unit.exchangeBytes(t.subgroupCount()) <= limits.WorkgroupBytes
}

func (o *op) directTiles(p product) (unitTiles, bool) {
	unit, ok := bestUnit(o.caps, func(u matrixUnit) int {
		if !u.fillsOperands() {
			return 0
		}
		return u.m*u.k - u.n
	})
	if !ok || tuneSkip("direct") {
		return unitTiles{}, false
	}
	t := unitTiles{unit: unit, fragment: sides{unit.m, unit.n}, fragments: sides{2, 1}, subgroups: sides{1, 1}, splits: 8}
	if p.tokens() > 16 {
		t.fragments, t.subgroups, t.splits = sides{2, 2}, sides{2, 2}, 1
	}
	tune("direct", &t)
	return t, o.fits(t, 4*(t.splits-1)*t.tileRows()*t.tileTokens())
}

func (o *op) stagedTiles(p product) (unitTiles, bool) {
	unit, ok := bestUnit(o.caps, func(u matrixUnit) int { return u.m * u.n * u.k })
	if !ok {
		return unitTiles{}, false
	}
	const bytesPerLine = 9 * 16
	t := unitTiles{unit: unit, fragment: sides{unit.n, unit.m}, splits: 1}
	ok = false
	for _, size := range []struct{ fragments, subgroups sides }{
		{sides{2, 4}, sides{4, 2}},
		{sides{2, 2}, sides{2, 2}},
		{sides{1, 1}, sides{2, 1}},
	} {
		t.fragments, t.subgroups = size.fragments, size.subgroups
		ok = o.fits(t, (t.tileRows()+t.tileTokens())*bytesPerLine)
		if ok && t.workgroups(p) >= o.cores()*3/4 && p.tokens() > t.tileTokens()/2 {
			break
		}
	}
	tune("staged", &t)
	return t, ok
}
