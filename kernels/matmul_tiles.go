package kernels

// vectorTiles configures matmul/vector.wgsl.
type vectorTiles struct{ lanes, slices, rows, depth, tokens int }

// vectorTiles spreads a small matrix over as many threads as it has blocks, since its
// time is latency. Once that fills the device, each thread takes more rows and shares its loads of x among them.
func (o *op) vectorTiles(p product) vectorTiles {
	const threadsPerCore, minSlices, blocksInFlight = 1024, 16, 8
	blocks, threads := p.w.rowBlocks(), o.maxThreads()
	maxSlices, maxRows, blocksPerSlice := 64, 4, 4
	if p.w.Format.Bits() == 8 {
		blocksPerSlice = 8 // the same inputs as at 4 bits
	}
	if !p.w.quantised() && p.tokens() == 1 {
		maxSlices, maxRows = 128, 2
	}
	t := vectorTiles{slices: min(ceilPower(blocks), maxSlices, threads), rows: 1, tokens: evenShare(p.tokens(), 4)}
	for t.slices > minSlices && 8*roundUp(blocks, t.slices) > 9*blocks {
		t.slices /= 2
	}
	overfull := func() bool { return p.w.Rows*p.tokens()*t.slices/t.rows > o.cores()*threadsPerCore }
	for t.rows < maxRows && overfull() {
		t.rows *= 2
	}
	for t.slices > minSlices && blocks < blocksPerSlice*t.slices && overfull() {
		t.slices /= 2
	}
	if t.rows == 4 {
		threads = min(threads, 128)
	}
	t.lanes = threads / t.slices
	t.depth = largestDivisor(ceilDiv(blocks, t.slices), max(1, blocksInFlight/t.rows/t.tokens))
	return t
}

// evenShare cuts n into the fewest runs of at most limit, and returns the length that evens them out.
func evenShare(n, limit int) int { return ceilDiv(n, ceilDiv(n, limit)) }

func largestDivisor(n, limit int) int {
	for n%limit != 0 {
		limit--
	}
	return limit
}

// portableTiles configures matmul/portable.wgsl.
type portableTiles struct{ side, span int }

func (o *op) portableTiles(p product) portableTiles {
	const bytesPerLine = 2 * 32 * 4
	for _, t := range []portableTiles{{128, 8}, {64, 4}} {
		threads := (t.side / t.span) * (t.side / t.span)
		fits := t.side*bytesPerLine <= o.caps.Limits.WorkgroupBytes && threads <= o.maxThreads()
		if fits && ceilDiv(p.tokens(), t.side)*ceilDiv(p.w.Rows, t.side) >= o.cores() && p.tokens() > t.side/2 {
			return t
		}
	}
	return portableTiles{32, 4}
}
